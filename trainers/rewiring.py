"""Finding and merging layers in a traced network."""

from torch import fx, nn


def calls(network: fx.GraphModule, kind: type[nn.Module]) -> list[fx.Node]:
    names = {name for name, layer in network.named_modules() if isinstance(layer, kind)}
    return [node for node in network.graph.find_nodes(op="call_module") if node.target in names]


def sole_user(node: fx.Node, among: list[fx.Node]) -> fx.Node | None:
    user, *others = node.users
    return user if user in among and not others else None


def absorb(node: fx.Node, user: fx.Node) -> None:
    user.replace_all_uses_with(node)
    node.graph.erase_node(user)
