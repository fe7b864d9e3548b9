"""According to signed.md: keep a request to the documents that it names."""

import re
from dataclasses import replace

from knowledge import KnowledgeBase
from knowledge.paths import matching_paths
from knowledge.search.analysis import terms
from pipeline.stages.request import Request

MOST_FILES = 20  # a name that fits more, such as "the manual", picks out nothing


def keep_to_named_source(request: Request, knowledge_base: KnowledgeBase | None) -> Request:
    """Unchanged if no file has the name, which may then be a word of the question."""
    if not request.source_name or knowledge_base is None:
        return request
    paths = _paths_named(request, knowledge_base)
    if not 0 < len(paths) <= MOST_FILES:
        return request
    filters = replace(request.filters, sources=paths)
    return replace(request, message=request.without_source or request.message, filters=filters)


def _paths_named(request: Request, knowledge_base: KnowledgeBase) -> list[str]:
    """Within the request's own filters, which a name can narrow but never widen."""
    name, sources = request.source_name, knowledge_base.sources()
    if request.filters.sources:
        stored = [source.path for source in sources]
        allowed = {path for given in request.filters.sources for path in matching_paths(given, stored)}
        sources = [source for source in sources if source.path in allowed]
    if exact := [each.path for each in sources if f"/{each.path}".casefold().endswith(f"/{name.casefold()}")]:
        return exact
    # "The 2023 handbook" is handbook_2023.pdf, all of the folder 2023/handbook, or a file with that title.
    wanted = _words(name)
    titled = {document.path for document in knowledge_base.find_documents(name, request.filters)}
    return [
        each.path
        for each in sources
        if (each.path in titled and each.document_count == 1) or (wanted and wanted <= _words(each.source))
    ]


def _words(name: str) -> set[str]:
    return set(terms(re.sub(r"[\W_]+", " ", name)))
