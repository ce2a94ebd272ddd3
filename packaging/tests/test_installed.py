"""Builds a clone of the last commit, installs it two ways, removes it, and uses what is left."""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path
from statistics import fmean

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*words: str | Path, cwd: Path | None = None, **environment: str) -> str:
    done = subprocess.run(words, cwd=cwd, env={**os.environ, **environment}, capture_output=True,
                          text=True)
    if done.returncode != 0:
        raise AssertionError(f"{words} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


class Installed(unittest.TestCase):
    top: Path
    prefix: Path
    examples: Path
    bsmc: Path
    tracked: set[str]
    archived: set[str]
    control: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.top = Path(folder.name)
        os.environ["XDG_CACHE_HOME"] = str(cls.top / "cache")
        clone = cls.top / "the clone's folder"
        run("git", "clone", CHECKOUT.as_uri(), clone)
        cls.tracked = set(run("git", "ls-files", "-z", cwd=clone).split("\0")[:-1])

        run("./dev", "package", cwd=clone)
        build = clone / "build-package"
        [package] = build.glob("*.deb")
        cls.control = run("dpkg-deb", "--field", package)
        run("dpkg", "-x", package, cls.top / "package")

        run("meson", "dist", "--no-tests", cwd=build)
        with tarfile.open(next(build.glob("meson-dist/*.tar.xz"))) as archive:
            cls.archived = {name.partition("/")[2] for name in archive.getnames()}

        run("meson", "configure", f"--prefix={cls.top / 'first'}", cwd=build)
        run("meson", "install", cwd=build)
        cls.prefix = (cls.top / "first").rename(cls.top / "it's \"moved\", $far")
        cls.examples, cls.bsmc = cls.prefix / "share/bsmc/examples", cls.prefix / "bin/bsmc"
        shutil.rmtree(clone)

    def assert_samples(self, *command: str | Path) -> None:
        """The groups lie so far apart that their means are nearly those of a cut at 8.5."""
        data = self.examples / "exoplanet.csv"
        radii = [float(line) for line in data.read_text().split()[1:]]
        groups = [[r for r in radii if r < 8.5], [r for r in radii if r >= 8.5]]
        variables = json.loads(run(*command, data, "--json", "--seed=1"))["variables"]
        for k, group in enumerate(groups):
            self.assertAlmostEqual(variables[f"mu[{k}]"]["mean"], fmean(group), delta=0.05)

    def build(self, *options: str, **environment: str) -> Path:
        output = self.top / "a \"model\"'s, output"
        run(self.bsmc, self.examples / "exoplanet.bsm", *options, "-o", output, cwd=self.top,
            **environment)
        return output

    def flags(self, package: str) -> list[str]:
        [found] = self.top.glob("package/usr/lib/**/pkgconfig")
        return shlex.split(run("pkg-config", "--cflags", "--libs", package, cwd=self.top,
                               PKG_CONFIG_PATH=str(found)))

    def test_both_installations_run(self) -> None:
        link, model = self.top / "link", self.examples / "exoplanet.bsm"
        link.symlink_to(self.bsmc)
        for bsmc in (self.bsmc, link, self.top / "package/usr/bin/bsmc"):
            for backend in ["c", "llvm"] if any(self.prefix.rglob("bsm_jit.so")) else ["c"]:
                self.assert_samples(bsmc, "run", model, "--backend", backend)
            run(bsmc, model, cwd=self.top)
            self.assert_samples(self.top / "exoplanet")

    def test_each_compiler(self) -> None:
        for compiler in ("gcc", "clang"):
            model = self.build(CC=compiler)
            self.assertEqual(b"clang version" in model.read_bytes(), compiler == "clang")
            self.assert_samples(model)
            self.build("--shared", "--portable", CC=compiler)
        for option in ("--verbose", "--portable"):
            with self.assertRaisesRegex(AssertionError, "cannot run the C compiler 'absent'"):
                self.build(option, CC="absent")

    @unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 has a choice of kernels")
    def test_portable_on_older_processors(self) -> None:
        for compiler in ("gcc", "clang"):
            model = self.build("--portable", CC=compiler)
            self.assert_samples(model)
            for processor, lanes in (("Opteron_G1", 2), ("SandyBridge", 2), ("Haswell", 4)):
                emulated = ["qemu-x86_64", "-cpu", processor, str(model)]
                self.assertIn(f"vectors of {lanes} ", run(*emulated, "--version"))
                self.assert_samples(*emulated)

    def test_c_example(self) -> None:
        self.build("--shared").rename(self.top / "libexoplanet.so")
        run("cc", self.examples / "example.c", *self.flags("bsmc"), "-L.", "-lexoplanet",
            "-Wl,-rpath,$ORIGIN", "-o", "example", cwd=self.top)
        self.assertIn("slope by mu[1]", run(self.top / "example"))

    def test_generated_c_builds_by_hand(self) -> None:
        self.build("--emit-c").rename(self.top / "model.c")
        run("cc", "-O2", "model.c", *self.flags("bsmc-runtime"), "-o", "by-hand", cwd=self.top)
        self.assert_samples(self.top / "by-hand")

    def test_manual_has_every_command(self) -> None:
        manual = run("groff", "-man", "-Tascii", "-P-cbou", self.prefix / "share/man/man1/bsmc.1")
        usage = re.findall(r"^  bsmc (?:MODEL )?([a-z-]+)", run(self.bsmc, "--help"), re.M)
        self.assertIn("--shared", usage)
        for word in usage:
            self.assertRegex(manual, rf"\n +{word}\b")

    def test_completion(self) -> None:
        script = ('source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1));'
                  '_bsmc "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        completion = self.prefix / "share/bash-completion/completions/bsmc"
        for typed, wanted in {
            "summ": "summary", "beta.bsm --sh": "--shared", "run beta.b": "beta.bsm",
            "run beta.bsm evi": "evidence", "run beta.bsm --prior": "--prior-only",
            "run beta.bsm --method r": "rejection",
        }.items():
            found = run("bash", "-c", script, completion, self.bsmc, *typed.split(),
                        cwd=self.examples)
            self.assertIn(wanted, found.split())

    def test_notices_and_sources(self) -> None:
        notices = (self.top / "package/usr/share/doc/bsmc/copyright").read_text()
        self.assertRegex(notices, "(?s)Permission is hereby granted.*YAJL")
        self.assertRegex(self.control, "Depends: .*libutf8proc")
        self.assertNotRegex(self.control, "Depends: .*llvm")
        self.assertEqual(self.tracked - self.archived, set())


if __name__ == "__main__":
    unittest.main()
