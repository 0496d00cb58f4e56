package plansmith

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, AttributeMap, Expression, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate.{Complete, DeclarativeAggregate, Partial}
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight, BuildSide}
import org.apache.spark.sql.catalyst.plans.JoinType
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate._
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.plansmith.Internals

/** Builds the physical operators of one rule's result. */
private object Steps {

  /** `inputs` stand for the rule's `later` plans. */
  def build(step: Node, inputs: Seq[SparkPlan]): SparkPlan = {
    def input(name: String) = build(step(name), inputs)
    def keys(side: Int) = step[Seq[Seq[Expression]]]("keys").apply(side).map(Internals.normalizeFloats)
    def residual = step.option[Expression]("residual")
    def offset = step.optionalInt("offset").getOrElse(0)
    def side = buildSide(step("build"))
    step.name match {
      case "LaterExec" => inputs(step.int("index"))
      case "BroadcastHashJoinExec" => BroadcastHashJoinExec(
        keys(0), keys(1), step.joinType, side, residual, input("left"), input("right"), step[Boolean]("null_aware"))
      case "ShuffledHashJoinExec" =>
        ShuffledHashJoinExec(keys(0), keys(1), step.joinType, side, residual, input("left"), input("right"))
      case "SortMergeJoinExec" =>
        SortMergeJoinExec(keys(0), keys(1), step.joinType, residual, input("left"), input("right"))
      case "BroadcastNestedLoopJoinExec" =>
        BroadcastNestedLoopJoinExec(input("left"), input("right"), side, step.joinType, step.option("condition"))
      case "CartesianProductExec" => CartesianProductExec(input("left"), input("right"), step.option("condition"))
      case "ProjectExec" => ProjectExec(step("columns"), input("child"))
      case "FilterExec" => FilterExec(step("condition"), input("child"))
      case "SortExec" => SortExec(step("order"), step("global"), input("child"))
      case "LocalLimitExec" => LocalLimitExec(step.int("limit"), input("child"))
      case "GlobalLimitExec" => GlobalLimitExec(step.int("limit"), input("child"), offset)
      case "CollectLimitExec" => CollectLimitExec(step.int("limit"), input("child"), offset)
      case "TakeOrderedAndProjectExec" =>
        TakeOrderedAndProjectExec(step.int("limit"), step("order"), step("columns"), input("child"), offset)
      case "WindowExec" => window.WindowExec(step("functions"), step("partition"), step("order"), input("child"))
      case "WindowGroupLimitExec" =>
        val mode = if (step[String]("mode") == "Partial") window.Partial else window.Final
        window.WindowGroupLimitExec(
          step("partition"), step("order"), step("rank"), step.int("limit"), mode, input("child"))
      case "ExpandExec" => ExpandExec(step("projections"), step("output"), input("child"))
      case "UnionExec" => UnionExec(step[Seq[Node]]("children").map(build(_, inputs)))
      case "CoalesceExec" => CoalesceExec(step.int("partitions"), input("child"))
      case "ShuffleExchangeExec" => shuffle(step, input("child"))
      case "UserExec" => users(step("class"), step("arguments"), inputs)
    }
  }

  private def buildSide(name: String): BuildSide = if (name == "BuildLeft") BuildLeft else BuildRight

  private def shuffle(step: Node, child: SparkPlan) = ShuffleExchangeExec(step.partitioning(child.output), child)

  /** A user's class, whose constructor takes the operator's fields in order. An optional one comes as a list. */
  private def users(className: String, arguments: Seq[Any], inputs: Seq[SparkPlan]): SparkPlan = {
    def convert(value: Any, wanted: Class[_]): Any = value match {
      case step: Node => build(step, inputs)
      case items: Seq[_] if wanted == classOf[Option[_]] => items.headOption.map(convert(_, classOf[Any]))
      case items: Seq[_] => items.map(convert(_, classOf[Any]))
      case number: Double if wanted == classOf[Int] => number.toInt
      case number: Double if wanted == classOf[Long] => number.toLong
      case name: String if wanted == classOf[JoinType] => JoinType(name)
      case name: String if wanted == classOf[BuildSide] => buildSide(name)
      case _ => value
    }
    val constructor = Internals.loadClass(className).getConstructors.find(_.getParameterCount == arguments.size)
      .getOrElse(throw new PlansmithException(s"$className has no constructor that takes ${arguments.size} fields"))
    val converted = arguments.lazyZip(constructor.getParameterTypes).map(convert(_, _).asInstanceOf[AnyRef])
    constructor.newInstance(converted: _*).asInstanceOf[SparkPlan]
  }

  /** Spark's own stages for an aggregate, with the chosen algorithms and shuffles; or one stage; or only the first. */
  def reshape(sparks: SparkPlan, step: Node): SparkPlan = (step.name, sparks) match {
    case ("LaterExec", _) => sparks
    case ("ShuffleExchangeExec", _) => shuffle(step, reshape(sparks, step("child")))
    case (algorithm, last: BaseAggregateExec) =>
      val stage = algorithm match {
        case "HashAggregateExec" => HashAggregateExec.apply _
        case "ObjectHashAggregateExec" => ObjectHashAggregateExec.apply _
        case "SortAggregateExec" => SortAggregateExec.apply _
      }
      last.child match {
        case first: BaseAggregateExec if step[Boolean]("is_local") && step[Node]("child").name == "LaterExec" =>
          ProjectExec(fromBuffers(last), first)
        case first: BaseAggregateExec if step[Node]("child").name == "LaterExec" =>
          require(first.aggregateExpressions.forall(_.mode == Partial) && !first.child.isInstanceOf[BaseAggregateExec])
          val (keys, calls) = (first.groupingExpressions, first.aggregateExpressions.map(_.copy(mode = Complete)))
          val clustering = keys.map { case Alias(key, _) => key; case key => key }
          stage(Some(clustering), false, None, keys, calls, last.aggregateAttributes, 0, last.resultExpressions,
            first.child)
        case below =>
          stage(last.requiredChildDistributionExpressions, false, None, last.groupingExpressions,
            last.aggregateExpressions, last.aggregateAttributes, last.initialInputBufferOffset, last.resultExpressions,
            reshape(below, step("child")))
      }
    // Spark adds operators of its own around the stages of a session window.
    case _ if sparks.children.size == 1 => sparks.withNewChildren(sparks.children.map(reshape(_, step)))
    case _ => sparks
  }

  /** The results of an aggregate's last stage, from one row of its first. */
  private def fromBuffers(last: BaseAggregateExec): Seq[NamedExpression] = {
    val values = AttributeMap(last.aggregateExpressions.map { call =>
      val function = call.aggregateFunction.asInstanceOf[DeclarativeAggregate]
      val buffers = AttributeMap(function.aggBufferAttributes.zip(function.inputAggBufferAttributes))
      call.resultAttribute -> function.evaluateExpression.transform { case own: Attribute => buffers(own) }
    })
    last.resultExpressions.map(_.transformUp { case result: Attribute => values.getOrElse(result, result) })
      .map(_.asInstanceOf[NamedExpression])
  }
}
