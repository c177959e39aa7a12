import { widget } from "../shared/widget";
import { Wiki } from "../wiki/Wiki";

export default widget(Wiki);
