//! What a term is compiled to. Numbers and truths stay unboxed, and a variable is read where it is.

use std::mem::ManuallyDrop;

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

    #[inline]
    pub fn bind(&mut self, slot: usize, value: Value) {
        let old = std::mem::replace(&mut self.bound[slot - self.given.len()], value);
        if old.is_scalar() {
            std::mem::forget(old);
        }
    }
}

/// Most frames are small, and stay on the stack. Most of their slots own nothing, and need no dropping.
#[inline(always)]
fn with_room<T>(count: usize, work: impl FnOnce(&mut [Value]) -> T) -> T {
    let (mut few, mut some, mut many);
    let room: &mut [Value] = match count {
        0 => &mut [],
        1..=4 => {
            few = ManuallyDrop::new([const { Value::None }; 4]);
            &mut few[..count]
        }
        5..=16 => {
            some = ManuallyDrop::new([const { Value::None }; 16]);
            &mut some[..count]
        }
        _ => {
            many = std::iter::repeat_with(Value::default).take(count).collect::<Vec<_>>();
            &mut many
        }
    };
    let result = work(room);
    room.iter_mut().filter(|slot| !slot.is_scalar()).for_each(|slot| *slot = Value::None);
    result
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

    /// Puts its value in `room`, if that has to be computed.
    #[inline(always)]
    fn prepare(&self, run: &Running, frame: &mut Frame, room: &mut Option<Value>) -> Option<()> {
        if matches!(self, Self::Value(_) | Self::Number(_) | Self::Truth(_)) {
            *room = Some(self.value(run, frame)?);
        }
        Some(())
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

/// Code that lends the values of some arguments to `work`. Only those that are computed take room of their own.
pub fn with_arguments<T: Yield>(
    arguments: Vec<Code>,
    work: impl Fn(&Running, &[&Value]) -> Option<T> + Send + Sync + 'static,
) -> Code {
    fn few<const N: usize, T: Yield>(
        arguments: Vec<Code>,
        work: impl Fn(&Running, &[&Value]) -> Option<T> + Send + Sync + 'static,
    ) -> Code {
        Code::of(move |run, frame| {
            let (arguments, mut computed) = (arguments.first_chunk::<N>()?, [const { None }; N]);
            for (argument, room) in arguments.iter().zip(&mut computed) {
                argument.prepare(run, frame, room)?;
            }
            let value =
                |at: usize| computed[at].as_ref().or_else(|| arguments[at].at_hand(frame)).unwrap_or(&Value::None);
            work(run, &std::array::from_fn::<_, N, _>(value))
        })
    }
    match arguments.len() {
        0 => few::<0, T>(arguments, work),
        1 => few::<1, T>(arguments, work),
        2 => few::<2, T>(arguments, work),
        3 => few::<3, T>(arguments, work),
        _ => Code::of(move |run, frame| {
            let mut computed: SmallVec<[Option<Value>; 6]> = arguments.iter().map(|_| None).collect();
            for (argument, room) in arguments.iter().zip(&mut computed) {
                argument.prepare(run, frame, room)?;
            }
            let values =
                arguments.iter().zip(&computed).filter_map(|(own, room)| room.as_ref().or_else(|| own.at_hand(frame)));
            work(run, &values.collect::<SmallVec<[&Value; 6]>>())
        }),
    }
}

/// What code can give.
pub trait Yield: Clone + Into<Value> + 'static {
    fn code(closure: Closure<Self>) -> Code;

    fn get(code: &Code, run: &Running, frame: &mut Frame) -> Option<Self>;

    fn unbox(value: &Value) -> Self;

    fn take(value: Value) -> Self;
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

    fn take(value: Value) -> Self {
        value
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
                    Code::Value(closure) => closure(run, frame).map(Self::take),
                    _ => code.at_hand(frame).map(Self::unbox),
                }
            }

            #[inline(always)]
            fn unbox(value: &Value) -> Self {
                $unbox(value)
            }

            /// The checker has seen to it that the value owns nothing.
            #[inline(always)]
            fn take(value: Value) -> Self {
                Self::unbox(&ManuallyDrop::new(value))
            }
        }
    )*};
}

unboxed! {
    f64: Number, |value: &Value| value.as_number().unwrap_or_default();
    bool: Truth, Value::is_true;
}
