"""A graph as one HTML file, through pyvis."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from pyvis.network import Network

from memkernel.graph import choosing
from memkernel.graph.building import CODE, NAMES
from memkernel.graph.network import MemoryGraph
from memkernel.model.views import excerpt, one_line, printable

# More cannot be read, and pyvis takes quadratic time to add them.
_MOST_NODES = 2_000
_SHAPES = {"page": "square", "commitment": "diamond", CODE: "triangle"}
_COLOURS = (
    *("#4269d0", "#e08b00", "#e0553f", "#2a9d8f", "#3ca951"),
    *("#d5629f", "#a463f2", "#5aa5e6", "#9c6b4e", "#9a9a1f"),
)
_NO_COMMUNITY = "#8a8f98"
_LABEL_CHARACTERS = 32
_LIBRARY = "lib/vis-9.1.2/vis-network.min.js"


def standalone_page(whole: MemoryGraph) -> tuple[str, MemoryGraph]:
    """The page, and the part of the graph that is in it."""
    graph = whole.part(choosing.overview(whole, _MOST_NODES))
    groups = list(zip(graph.communities(), _COLOURS, strict=False))
    colours = {node: colour for group, colour in groups for node in (*group.entities, *group.ids)}
    network = Network(directed=True)
    numbers = {node: number for number, node in enumerate(graph)}
    for node, data in graph.nodes(data=True):
        named = data["type"] in (*NAMES, "page")
        network.add_node(
            numbers[node],
            label=printable(one_line(data["label"], _LABEL_CHARACTERS)) if named else " ",
            shape=_SHAPES.get(data["type"], "dot"),
            color=colours.get(node, _NO_COMMUNITY),
            size=min(7 + 2.5 * len(graph.pred[node]) ** 0.5, 30) if named else 5,
            # Not pyvis's title, which its own template would put in the page as HTML.
            heading=data["kind"] if data["type"] in NAMES else f"{node} · {data['kind']}",
            text=printable(excerpt(data.get("text", node))),
        )
    for source, target in dict.fromkeys(graph.edges()):
        network.add_edge(numbers[source], numbers[target])
    # pyvis's template loads files from a CDN. Ours takes only the vis-network that pyvis ships.
    network.templateEnv = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    network.templateEnv.globals |= {
        "library": Path(network.template_dir, _LIBRARY).read_text("utf-8"),
        "summary": graph.summary(),
        "legend": [(printable(group.label), colour) for group, colour in groups],
    }
    network.path = "standalone.html"
    return str(network.generate_html()), graph
