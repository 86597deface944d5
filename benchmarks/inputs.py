"""Real inputs for the benchmarks, compiled from Debian's `libstb-dev` and the C++ standard library."""

import shutil
import subprocess
from pathlib import Path

STB = Path("/usr/include/stb")
SCALAR = ["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"]
STANDARD_LIBRARY = """
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
int commonest(const std::string &text) {
  std::map<std::string, int> counts;
  std::istringstream words(text);
  int most = 0;
  for (std::string word; words >> word;) most = std::max(most, ++counts[word]);
  return most;
}
void order(std::vector<double> &values) { std::stable_sort(values.begin(), values.end()); }
bool matches(const std::string &text) { return std::regex_match(text, std::regex("a+b")); }
"""


def clang_beside(opt):
    """The `clang` of the same release, or `None`."""
    path = Path(opt)
    return shutil.which(path.with_name(path.name.replace("opt", "clang", 1)))


def compiled(clang, source, flags, output):
    subprocess.run(
        [clang, *flags, "-w", "-S", "-emit-llvm", "-o", output, "-"], input=source, text=True, check=True
    )
    return output


def stb_library(clang, name, flags, folder):
    source = (
        f'#include <string.h>\n#define STB_{name.upper()}_IMPLEMENTATION\n#include "{STB}/stb_{name}.h"\n'
    )
    return compiled(clang, source, ["-x", "c", *flags], Path(folder, f"stb_{name}{''.join(flags[:2])}.ll"))


def standard_library(clang, flags, folder):
    return compiled(clang, STANDARD_LIBRARY, ["-x", "c++", *flags], Path(folder, f"c++{''.join(flags)}.ll"))
