//! What a term is compiled to. Numbers and truths stay unboxed, and a variable is read where it is.

use smallvec::SmallVec;

use super::Running;
use crate::plan::Value;

/// A declaration's variables: its parameters, which the caller still owns, and then those that it binds itself.
pub struct Frame<'f> {
    pub given: &'f [&'f Value],
    pub bound: &'f mut [Value],
}

impl Frame<'_> {
    /// Runs `work` in a frame with so many slots in all.
    #[inline(always)]
    pub fn with<T>(given: &[&Value], slots: usize, work: impl FnOnce(&mut Frame) -> T) -> T {
        with_room(slots.saturating_sub(given.len()), |bound| work(&mut Frame { given, bound }))
    }

    pub fn bind(&mut self, slot: usize, value: Value) {
        self.bound[slot - self.given.len()] = value;
    }
}

/// Most frames are small, and stay on the stack.
#[inline(always)]
fn with_room<T>(count: usize, work: impl FnOnce(&mut [Value]) -> T) -> T {
    let (mut few, mut some, mut many): ([Value; 2], [Value; 6], Vec<Value>);
    work(match count {
        0 => &mut [],
        1..=2 => {
            few = Default::default();
            &mut few
        }
        3..=6 => {
            some = Default::default();
            &mut some
        }
        _ => {
            many = std::iter::repeat_with(Value::default).take(count).collect();
            &mut many
        }
    })
}

/// Gives none if the term has no value. [`Running::stop`] has then recorded why.
pub type Closure<T> = Box<dyn Fn(&Running, &mut Frame) -> Option<T> + Send + Sync>;

pub enum Code {
    Constant(Value),
    Given(usize),
    Bound(usize),
    Value(Closure<Value>),
    Number(Closure<f64>),
    Truth(Closure<bool>),
}

impl Code {
    pub fn of<T: Yield>(closure: impl Fn(&Running, &mut Frame) -> Option<T> + Send + Sync + 'static) -> Self {
        T::code(Box::new(closure))
    }

    #[inline(always)]
    pub fn get<T: Yield>(&self, run: &Running, frame: &mut Frame) -> Option<T> {
        T::get(self, run, frame)
    }

    pub fn value(&self, run: &Running, frame: &mut Frame) -> Option<Value> {
        self.get(run, frame)
    }

    pub fn holds(&self, run: &Running, frame: &mut Frame) -> bool {
        self.get(run, frame).unwrap_or(false)
    }

    /// Its value, if that needs no computing.
    #[inline(always)]
    pub fn at_hand<'v>(&'v self, frame: &'v Frame) -> Option<&'v Value> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Given(slot) => Some(frame.given[*slot]),
            Self::Bound(slot) => Some(&frame.bound[*slot]),
            _ => None,
        }
    }

    fn is_computed(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Number(_) | Self::Truth(_))
    }

    /// Lends its value to `work`, which may bind variables meanwhile.
    #[inline(always)]
    pub fn lend<T>(
        &self,
        run: &Running,
        frame: &mut Frame,
        work: impl FnOnce(&Value, &mut Frame) -> Option<T>,
    ) -> Option<T> {
        let computed;
        let value = match self {
            Self::Given(slot) => frame.given[*slot],
            _ => {
                computed = self.value(run, frame)?;
                &computed
            }
        };
        work(value, frame)
    }
}

/// Lends the values of some arguments to `work`. Only those that are computed take room of their own.
#[inline(always)]
pub fn with_arguments<T>(
    arguments: &[Code],
    run: &Running,
    frame: &mut Frame,
    work: impl FnOnce(&[&Value]) -> Option<T>,
) -> Option<T> {
    let computed = || arguments.iter().filter(|argument| argument.is_computed());
    with_room(computed().count(), |room| {
        for (place, argument) in room.iter_mut().zip(computed()) {
            *place = argument.value(run, frame)?;
        }
        let (mut room, mut values) = (room.iter(), SmallVec::<[&Value; 8]>::new());
        for argument in arguments {
            values.push(argument.at_hand(frame).or_else(|| room.next())?);
        }
        work(&values)
    })
}

/// What code can give.
pub trait Yield: Clone + Into<Value> + 'static {
    fn code(closure: Closure<Self>) -> Code;

    fn get(code: &Code, run: &Running, frame: &mut Frame) -> Option<Self>;

    fn unbox(value: &Value) -> Self;
}

impl Yield for Value {
    fn code(closure: Closure<Self>) -> Code {
        Code::Value(closure)
    }

    #[inline]
    fn get(code: &Code, run: &Running, frame: &mut Frame) -> Option<Self> {
        match code {
            Code::Value(closure) => closure(run, frame),
            Code::Number(closure) => closure(run, frame).map(Value::Number),
            Code::Truth(closure) => closure(run, frame).map(Value::Bool),
            _ => code.at_hand(frame).cloned(),
        }
    }

    fn unbox(value: &Value) -> Self {
        value.clone()
    }
}

macro_rules! unboxed {
    ($($rust:ty: $variant:ident, $unbox:expr;)*) => {$(
        impl Yield for $rust {
            fn code(closure: Closure<Self>) -> Code {
                Code::$variant(closure)
            }

            #[inline(always)]
            fn get(code: &Code, run: &Running, frame: &mut Frame) -> Option<Self> {
                match code {
                    Code::$variant(closure) => closure(run, frame),
                    Code::Value(closure) => closure(run, frame).as_ref().map(Self::unbox),
                    _ => code.at_hand(frame).map(Self::unbox),
                }
            }

            #[inline(always)]
            fn unbox(value: &Value) -> Self {
                $unbox(value)
            }
        }
    )*};
}

unboxed! {
    f64: Number, |value: &Value| value.as_number().unwrap_or_default();
    bool: Truth, Value::is_true;
}
