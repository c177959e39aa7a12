import { widget } from "../shared/widget";
import { Recall } from "../recall/Recall";

export default widget(Recall);
