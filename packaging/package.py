"""Makes a release's files from a built binary: an archive with its checksum, a wheel and two npm packages.

The binary must run on this machine, since it writes its own man pages and completions. Needs Python 3.11.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
CARGO = tomllib.loads((SOURCE / "Cargo.toml").read_text(encoding="utf-8"))["package"]
# The name `gantry` belongs to other projects on the registries.
NAME = "gantry-cli"
# Every file has this date, so that the same binary always gives the same packages.
DATE = (2000, 1, 1, 0, 0, 0)
TIMESTAMP = 946684800

# Paths, and their content. A file named `gantry` or `gantry.cjs` is executable.
Files = dict[str, bytes]


@dataclass(frozen=True)
class Platform:
    rust_target: str
    npm_os: str
    npm_cpu: str
    # With a place for the minor version of glibc.
    wheel_tag: str
    # A pattern for the first bytes of its programs.
    header: bytes

    @property
    def npm_package(self) -> str:
        return f"{NAME}-{self.npm_os}-{self.npm_cpu}"


PLATFORMS = [
    Platform("x86_64-unknown-linux-gnu", "linux", "x64", "manylinux_2_{}_x86_64", rb"\x7fELF.{14}\x3e\x00"),
    Platform("aarch64-unknown-linux-gnu", "linux", "arm64", "manylinux_2_{}_aarch64", rb"\x7fELF.{14}\xb7\x00"),
    Platform("x86_64-apple-darwin", "darwin", "x64", "macosx_11_0_x86_64", rb"\xcf\xfa\xed\xfe\x07\x00\x00\x01"),
    Platform("aarch64-apple-darwin", "darwin", "arm64", "macosx_11_0_arm64", rb"\xcf\xfa\xed\xfe\x0c\x00\x00\x01"),
]


class Binary:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.content = path.read_bytes()
        matching = [platform for platform in PLATFORMS if re.match(platform.header, self.content, re.DOTALL)]
        if not matching:
            sys.exit(f"{path} is not a program for Linux or macOS on x86-64 or 64-bit Arm.")
        self.platform = matching[0]
        # The linker names each version of glibc from which it took a symbol. Rust itself needs 2.17.
        self.glibc_minor = max([17, *map(int, re.findall(rb"\0GLIBC_2\.(\d+)", self.content))])
        self.version = self.run("--version").decode().removeprefix("gantry ").strip()

    def run(self, *arguments: str) -> bytes:
        return subprocess.run([self.path, *arguments], check=True, stdout=subprocess.PIPE).stdout


def mode(path: str) -> int:
    return 0o755 if Path(path).name in ("gantry", "gantry.cjs") else 0o644


def documents(*names: str) -> Files:
    return {name: (SOURCE / name).read_bytes() for name in names}


def write_tarball(path: Path, folder: str, files: Files, compression: int) -> None:
    with gzip.GzipFile(path, "wb", compression, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size, entry.mode, entry.mtime = len(content), mode(name), TIMESTAMP
            tar.addfile(entry, io.BytesIO(content))


def write_archive(binary: Binary, options: argparse.Namespace) -> None:
    files = {"gantry": binary.content} | documents("README.md", "LICENSE")
    for shell in ("bash", "fish", "zsh"):
        files[f"completions/gantry.{shell}"] = binary.run("completions", shell)
    with tempfile.TemporaryDirectory() as folder:
        binary.run("man", folder)
        files |= {f"man/{page.name}": page.read_bytes() for page in Path(folder).iterdir()}
    name = f"gantry-{binary.version}-{binary.platform.rust_target}"
    archive = options.folder / f"{name}.tar.gz"
    write_tarball(archive, name, files, options.compression)
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_text(f"{checksum}  {archive.name}\n")


def python_version(version: str) -> str:
    """Cargo's 1.0.0-rc.1 is Python's 1.0.0rc1."""
    parts = re.fullmatch(r"(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.(\d+))?", version)
    if not parts:
        sys.exit(f"A wheel cannot have the version {version}. Use one like 1.0.0 or 1.0.0-rc.1.")
    release, stage, number = parts.groups("")
    return release + {"alpha": "a", "beta": "b"}.get(stage, stage) + number


def write_wheel(binary: Binary, options: argparse.Namespace) -> None:
    version = python_version(binary.version)
    name = f"{NAME.replace('-', '_')}-{version}"
    tag = f"py3-none-{binary.platform.wheel_tag.format(binary.glibc_minor)}"
    metadata = {
        "Metadata-Version": "2.4",
        "Name": NAME,
        "Version": version,
        "Summary": CARGO["description"],
        "Keywords": ",".join(CARGO["keywords"]),
        "Project-URL": options.repository and f"Repository, {options.repository}",
        "License-Expression": CARGO["license"],
        "License-File": "LICENSE",
        "Description-Content-Type": "text/markdown",
    }
    headers = "".join(f"{key}: {value}\n" for key, value in metadata.items() if value)
    files = {
        # An installer copies this into the environment's bin folder, so no Python starts before it.
        f"{name}.data/scripts/gantry": binary.content,
        f"{name}.dist-info/licenses/LICENSE": (SOURCE / "LICENSE").read_bytes(),
        f"{name}.dist-info/METADATA": f"{headers}\n".encode() + (SOURCE / "README.md").read_bytes(),
        f"{name}.dist-info/WHEEL": f"Wheel-Version: 1.0\nGenerator: gantry\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = ""
    for path, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{path},sha256={digest},{len(content)}\n"
    files[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n".encode()
    with zipfile.ZipFile(options.folder / f"{name}-{tag}.whl", "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path, DATE)
            entry.external_attr = (0o100000 | mode(path)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, options.compression)


def write_npm_packages(binary: Binary, options: argparse.Namespace) -> None:
    def write(name: str, fields: dict[str, object], files: Files) -> None:
        manifest = {"name": name, "version": binary.version, "license": CARGO["license"]} | fields
        if options.repository:
            manifest["repository"] = {"type": "git", "url": f"git+{options.repository}.git"}
        files = files | documents("LICENSE") | {"package.json": f"{json.dumps(manifest, indent=2)}\n".encode()}
        write_tarball(options.folder / f"{name}-{binary.version}.tgz", "package", files, options.compression)

    platform = binary.platform
    for_platform = {
        "description": f"The binary of {NAME} for {platform.rust_target}.",
        "os": [platform.npm_os],
        "cpu": [platform.npm_cpu],
        # Yarn would otherwise leave the binary inside a zip file.
        "preferUnplugged": True,
    }
    if platform.npm_os == "linux":
        for_platform["libc"] = ["glibc"]
    write(platform.npm_package, for_platform, {"bin/gantry": binary.content})

    for_all = {
        "description": CARGO["description"],
        "keywords": CARGO["keywords"],
        "bin": {"gantry": "bin/gantry.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {each.npm_package: binary.version for each in PLATFORMS},
    }
    launcher = (SOURCE / "packaging/launcher.cjs").read_bytes()
    write(NAME, for_all, {"bin/gantry.cjs": launcher} | documents("README.md"))


def glibc_minor(version: str) -> int:
    return int(version.removeprefix("2."))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path, help="where to write the files")
    parser.add_argument("--version", default=CARGO["version"], help="refuse a binary of another version")
    parser.add_argument("--glibc", type=glibc_minor, help="refuse a binary that needs a newer glibc, such as 2.17")
    parser.add_argument("--repository", metavar="URL", help="the project's page, for the registries to link to")
    parser.add_argument("--compression", type=int, choices=range(10), default=9)
    options = parser.parse_args()

    binary = Binary(options.binary)
    if binary.version != options.version:
        sys.exit(f"{options.binary} is version {binary.version}, not {options.version}.")
    if options.glibc is not None and binary.glibc_minor > options.glibc:
        sys.exit(f"{options.binary} needs glibc 2.{binary.glibc_minor}. Build it with cargo-zigbuild.")
    options.folder.mkdir(parents=True, exist_ok=True)
    write_archive(binary, options)
    write_wheel(binary, options)
    write_npm_packages(binary, options)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
