import { widget } from "../shared/widget";
import { Review } from "../review/Review";

export default widget(Review);
