/** A view in a Lumino widget. */
import { LabIcon } from "@jupyterlab/ui-components";
import { Widget } from "@lumino/widgets";
import { type Host, mount, type ViewName } from "../../widgets/src/workspace";

export const memoryIcon = new LabIcon({
  name: "memkernel:memory",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="jp-icon3" fill="#616161">
      <circle cx="12" cy="13" r="3.8"/><circle cx="4.5" cy="5.5" r="2.6"/>
      <circle cx="19.5" cy="5" r="2.6"/><circle cx="19" cy="20" r="2.2"/>
      <circle cx="4.5" cy="20" r="2.2"/>
    </g>
    <path class="jp-icon3" stroke="#616161" stroke-width="1.5" d="M4.5 5.5L19 20M19.5 5l-15 15M4.5 5.5l15-.5"/>
  </svg>`,
});

/** It is drawn when it is first shown, so a sidebar that stays shut costs nothing. */
export class View extends Widget {
  private remove?: () => void;

  constructor(
    private name: ViewName,
    private host: Host,
  ) {
    super();
    this.node.tabIndex = -1;
  }

  protected onAfterAttach() {
    if (this.isVisible) this.onAfterShow();
  }

  protected onAfterShow() {
    this.remove ??= mount(this.name, this.node, this.host);
  }

  protected onActivateRequest() {
    (this.node.querySelector<HTMLElement>(".mkw-sidebar input") ?? this.node).focus();
  }

  dispose() {
    this.remove?.();
    super.dispose();
  }
}
