"""Ascend C's names, from a checkout of asc-devkit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ascendrun.device.vendor_names import Name
from tools.vendor_names.headers import Header

# The first pattern that is found in a header's path gives its names their feature.
_FEATURES = {
    "/c_api/": "the C API",
    "/reg_compute/": "register-based vector calls",
    "simt_api/": "SIMT",
    "tensor_api/": "the tensor API",
    "aicpu_api/": "AI CPU kernels",
    "/(hccl|hcomm)/": "HCCL",
    "/conv(_backprop)?/|conv2d": "convolution",
    "cube_group|group_barrier": "groups of cores",
    "/(matmul|kfc)/": "the Matmul object",
    "softmax": "softmax",
    "/normalization/": "normalisation",
    "aipp": "AIPP",
    "utils/context/": "the operator framework",
    "adv_api/": "the high-level library",
    "": "",
}
_PRIVATE_HEADERS = re.compile(r"/(internal|stub|hccl/cc)/|include/.*_impl\.h|ascendc_log\.h")
_PRIVATE_NAMESPACES = re.compile(r"|[Dd]etails?|[Ii]mpl|[Ii]nternal|\w+(Impl|Internal|Utils?)")
_PRIVATE_NAMES = re.compile(r"\w+(_|Header)|g_\w+|ASC_INTERNAL_\w+")
_OPEN_NAMESPACES = re.compile(r"(AscendC|optiling|matmul|__asc_\w+)::")  # kernels use their names without them
# No page lists these constants, but kernel_operator.h brings them and the vendor's operators use them.
_CONSTANTS = re.compile(r"impl/.*/(kernel_utils|sys)_constants\.h")
_PLAIN_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_DEPRECATION_MARK = re.compile(r"\[\[deprecated[^;]*\btypedef void (\w+);\s*using \w+ = \1;")


def names_in(checkout: Path) -> dict[Name, str]:
    """All that include/ declares, and of impl/ what the API's pages or the samples name."""
    documented = _documented(checkout)
    features: dict[Name, str] = {}
    bases: dict[str, set[str]] = defaultdict(set)
    for path in [*_headers(checkout, "include"), *_headers(checkout, "impl")]:
        header = Header(_DEPRECATION_MARK.sub("", (checkout / path).read_text("latin-1")), _PRIVATE_NAMESPACES)
        for owner, parents in header.bases.items():
            bases[owner] |= parents
        for scope, word in header.names:
            name = Name("" if _OPEN_NAMESPACES.fullmatch(scope) else scope, word)
            if _is_public(name, path, documented):
                features.setdefault(name, _feature_of(path))
    first = {name.word: feature for name, feature in reversed(features.items()) if "." not in name.scope}
    features = {name: feature for name, feature in features.items() if _has_public_owner(name, feature, first)}
    return features | dict(_inherited(features, bases))


def _documented(checkout: Path) -> set[str]:
    """A plain word, such as `count`, is on some page by chance, so it counts only as a page's title."""
    pages = list(checkout.glob("docs/zh/api/**/*.md"))
    texts = (page.read_text("latin-1").replace("\\_", "_") for page in pages)
    words = {word for text in texts for word in re.findall(r"\w+", text, re.ASCII)}
    for sample in checkout.glob("examples/**/*.asc"):  # a bare name there may be the sample's own
        words.update(re.findall(r"\bAscendC::(\w+)", sample.read_text("latin-1")))
    return {word for word in words if not _PLAIN_WORD.fullmatch(word)} | {page.stem for page in pages}


def _headers(checkout: Path, folder: str) -> Iterable[str]:
    """The basic ones come first, since a name that several features share belongs to them."""
    paths = (path.relative_to(checkout).as_posix() for path in (checkout / folder).rglob("*.h"))
    order = list(reversed(_FEATURES.values()))
    public = (path for path in paths if not _PRIVATE_HEADERS.search(path))
    return sorted(public, key=lambda path: (order.index(_feature_of(path)), path))


def _feature_of(path: str) -> str:
    return next(feature for pattern, feature in _FEATURES.items() if re.search(pattern, path))


def _is_public(name: Name, path: str, documented: set[str]) -> bool:
    if _PRIVATE_NAMES.fullmatch(name.word):
        return False
    if "simt_api/" in path and not name.scope:  # the rest share their names with C's own functions
        return name.word.startswith(("asc_", "Simt", "cooperative_groups"))
    return path.startswith("include/") or name.word in documented or bool(_CONSTANTS.fullmatch(path))


def _has_public_owner(name: Name, feature: str, owners: dict[str, str]) -> bool:
    """Where two features each have a class of one name, only the first one's members count."""
    if name.scope.endswith("."):
        return owners.get(name.scope[:-1]) == feature
    return not name.scope or name.scope[:-2] in owners


def _inherited(features: dict[Name, str], bases: dict[str, set[str]]) -> Iterator[tuple[Name, str]]:
    members = defaultdict(list)
    for name in features:
        members[name.scope].append(name.word)
    for (scope, owner), feature in features.items():
        for base in () if scope else bases.get(owner, ()):
            yield from ((Name(f"{owner}.", word), feature) for word in members[f"{base}."])
