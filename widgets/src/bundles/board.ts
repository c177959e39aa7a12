import { widget } from "../shared/widget";
import { Board } from "../board/Board";

export default widget(Board);
