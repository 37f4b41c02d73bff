"""The lists of the vendor's names, and the program that writes them, on made-up checkouts."""

import subprocess
import sys
from pathlib import Path

import pytest

from ascendrun import lang
from ascendrun.device import vendor_names
from ascendrun.errors import Unsupported

ROOT = Path(__file__).parents[2]
DEVKIT = {
    "include/kernel_operator.h": """
        #ifndef GUARD_H
        #define GUARD_H
        #define LAUNCH(x) \\
            int NotDeclared;
        namespace AscendC {
        // void InComment();
        enum class Side : uint8_t { LEFT = (1, 2),
        #if OLD
            BACK,
        #else
            RIGHT,
        #endif
        };
        class Base { public: void Inherited(); private: void Hidden(); };
        template <typename T, bool wide = (1 > 0)> class Box : public Base {
        public:
            Box(int size) : size_(size) {}
            T operator[](int at);
            __aicore__ inline T Take(Side side = {}) const { int local = 0; return local; }
        };
        #if OLD
        void Older() {
        #else
        __inout_pipe__(V) void Newer() {
        #endif
        }
        constexpr int DEPTH = 1 << 3;
        using Crate = Box<int>;
        namespace Wide { void Load(); }
        namespace Internal { void Secret(); }
        }
        #endif
    """,
    "include/adv_api/matmul/product.h": "namespace AscendC { struct Product { int rows; }; }",
    "impl/adv_api/helpers.h": "namespace AscendC { void OnAPage(); void OnNoPage(); int count; }",
    "impl/basic_api/dav_c220/sums.h": "namespace AscendC { void Sum(int n) { if (n) vsum(n); set_lanes(Half(n)); } }",
    "impl/basic_api/dav_m200/sums.h": "namespace AscendC { void OnAnotherChip() { vother(); } }",
    "docs/zh/api/page.md": "OnAPage takes a count.",
}
DEVKIT_NAMES = """

AscendC Base Box Crate DEPTH LAUNCH Newer Older Side Wide
Base. Inherited
Box. Inherited Take
Side. BACK LEFT RIGHT
Wide:: Load

[the Matmul object]
Product
Product. rows

[the high-level library]
OnAPage
"""
INTERNAL_NAMES = """

[internal to the vendor's headers]
OnNoPage

[the compiler's intrinsics]
set_lanes vsum
"""
PYASC = {
    **{f"python/asc/language/{part}/__init__.py": "" for part in ("basic", "core", "fwk")},
    "python/asc/__init__.py": "raise SystemExit('it must not be run')\nfrom .runtime.jit import jit",
    "python/asc/language/__init__.py": "from .core.pieces import Piece\nfrom typing import Any",
    "python/asc/language/core/pieces.py": "T = TypeVar('T')\nclass Piece: ...\nclass Inner: ...\ndef _own(): ...",
    "python/asc/language/adv/__init__.py": "from .product import Matmul, tan",
    "python/asc/lib/runtime/__init__.py": "from .interface import free",
    "python/asc/lib/host/__init__.py": "from ..runtime.interface import free\ndef chip(): ...",
    "python/asc/runtime/config.py": "class Backend: ...",
}
PYASC_NAMES = """

asc. Piece jit
asc.adv. tan
asc.language. Inner
asc.lib.host. chip
asc.lib.runtime. free
asc.runtime.config. Backend

[the Matmul object]
asc.adv. Matmul
"""


def generate(checkout, out):
    command = [sys.executable, "-m", "tools.vendor_names", checkout, "--out", out]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("files", "repository", "output", "names"),
    [
        (DEVKIT, "asc-devkit", "ascend_c.txt", DEVKIT_NAMES),
        (DEVKIT, "asc-devkit", "internals.txt", INTERNAL_NAMES),
        (PYASC, "pyasc", "pyasc.txt", PYASC_NAMES),
    ],
    ids=["asc-devkit", "internals", "pyasc"],
)
def test_a_checkout_gives_its_public_names_and_its_commit(tmp_path, files, repository, output, names):
    checkout = tmp_path / "checkout"
    for name, text in files.items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text)
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    assert generate(checkout, tmp_path).stderr == ""
    stamp = f"# Written by `make vendor-names` from cann/{repository} at commit {commit}."
    assert (tmp_path / output).read_text() == stamp + names


def test_another_folder_is_refused(tmp_path):
    done = generate(tmp_path, tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert f"{tmp_path} is not a git checkout of" in done.stderr


@pytest.mark.parametrize(
    ("scope", "word", "feature"),
    [
        ("", "DataCopy", ""),
        ("", "REGIST_MATMUL_OBJ", "the Matmul object"),
        ("matmul_tiling::", "MultiCoreMatmulTiling", "the Matmul object"),
        ("", "LayerNorm", "normalisation"),
        ("TQue.", "EnQue", ""),
        ("", "aclmdl*", "ACL"),
        *[("", word, None) for word in ("Size", "Load", "Pointer", "RARARARA", "EnQue", "count", "size", "dst")],
    ],
)
def test_the_list_has_a_name_in_its_own_scope_only(scope, word, feature):
    assert vendor_names.ascend_c().get(vendor_names.Name(scope, word)) == feature


def test_the_kernel_language_tells_a_missing_feature_from_a_mistake():
    with pytest.raises(Unsupported, match=r"asc.group_barrier \(groups of cores\) is not simulated"):
        _ = lang.group_barrier
    with pytest.raises(AttributeError, match="the kernel language has no 'load'"):
        _ = lang.load
