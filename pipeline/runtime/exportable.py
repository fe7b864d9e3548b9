"""What the exporter is given, and the names of what it writes. Both runtimes build on this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

MAIN_GRAPH = "main"
FULL_OUTPUT_GRAPH = "full_output"
FAILURE_NOTE = "failure.txt"
USER_ERROR_STATUS = 3  # of the exporting process


class Exportable(NamedTuple):
    """A module, and what the exporter must know about its inputs. A plain tuple does as well."""

    module: Any  # Returns a tensor or a tuple of tensors.
    example_inputs: Mapping[str, Any]  # Arrays or tensors, in the order of `forward`. Use realistic values.
    dynamic_axes: Mapping[str, Mapping[int, str]]  # {input name: {axis: name}} for each size that varies.
    more_examples: Sequence[Mapping[str, Any]] = ()  # They show the quantizer what activations look like.


# One graph, or several by name.
Build = Callable[[], Any]
