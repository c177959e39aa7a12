import { widget } from "../shared/widget";
import { Graph } from "../graph/Graph";

export default widget(Graph);
