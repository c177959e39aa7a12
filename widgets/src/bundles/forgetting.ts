import { Forgetting } from "../forgetting/Forgetting";
import { widget } from "../shared/widget";

export default widget(Forgetting);
