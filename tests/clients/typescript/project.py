"""An empty Node.js project with the packed client in it, and a way to run scripts there."""

import asyncio
import inspect
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

CLIENT = Path(__file__).parents[3] / "clients/typescript"
BROWSER_GUIDE = CLIENT.parents[1] / "docs/guides/browser.md"
CUE = "cue: "
# What the README's code leaves to its reader.
PLAYER = 'import { play, playedMs } from "./support.js";\n'
COMPILER_OPTIONS = {
    "strict": True,
    "exactOptionalPropertyTypes": True,
    "module": "nodenext",
    "target": "es2022",
    "types": ["node"],
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def readme_code(page=CLIENT / "README.md"):
    return re.findall(r"```ts\n(.*?)```", page.read_text(), re.DOTALL)


@dataclass
class Project:
    folder: Path

    @classmethod
    def install(cls, folder):
        """Also type-checks and compiles the scenarios, the example and the docs' code."""
        run("npm", "pack", "--pack-destination", folder, cwd=CLIENT)
        (tarball,) = folder.glob("*.tgz")
        tools = json.loads((CLIENT / "package.json").read_text())["devDependencies"]
        (folder / "package.json").write_text('{"type": "module"}')
        flags = "--prefer-offline", "--no-audit", "--no-fund"
        run("npm", "install", *flags, tarball, f"@types/node@{tools['@types/node']}", cwd=folder)
        shutil.copytree(Path(__file__).with_name("scenarios"), folder, dirs_exist_ok=True)
        shutil.copy(CLIENT / "examples/speak.ts", folder)
        for number, code in enumerate(readme_code()):
            (folder / f"readme-{number}.ts").write_text(PLAYER + code)
        (folder / "guide.ts").write_text("\n".join(readme_code(BROWSER_GUIDE)))
        (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": COMPILER_OPTIONS}))
        run(CLIENT / "node_modules/.bin/tsc", cwd=folder)
        return cls(folder)

    async def run(self, script, server, *arguments, env=None, **cues):
        """Returns what the script printed. It must end by itself, with no warning.

        A script's `await cue(name)` runs the function of that name here, and waits for it.
        """
        process = await asyncio.create_subprocess_exec(
            *("node", f"{script}.js", *map(str, arguments)),
            cwd=self.folder,
            env=os.environ | {"VOXROUTE_SERVER": server} | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        printed = ""
        try:
            async with asyncio.timeout(90):
                async for line in process.stdout:
                    if (text := line.decode()).startswith(CUE):
                        if inspect.iscoroutine(result := cues[text.removeprefix(CUE).strip()]()):
                            await result
                        process.stdin.write(b"\n")
                    else:
                        printed += text
                errors = (await process.stderr.read()).decode()
                assert (await process.wait(), errors) == (0, ""), errors
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return printed
