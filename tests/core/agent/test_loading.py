import subprocess
import sys

import pytest

from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings
from voxroute_core.base.errors import StartupError

pytestmark = pytest.mark.agent


async def refusal(**settings):
    with pytest.raises(StartupError) as caught:
        await loaded_agent(AgentSettings(**settings)).__aenter__()
    return str(caught.value)


async def test_half_a_configuration_names_what_is_missing(llm):
    assert "agent.llm needs agent.llm_url" in await refusal(recogniser="tiny", llm="brain")
    assert "agent.llm_url needs agent.llm" in await refusal(llm_url=llm.base_url)


async def test_a_bad_url_is_refused_and_not_quoted(recogniser):
    with_password = recogniser.base_url.replace("//", "//me:sesame@")
    for url in (with_password, "sesame"):
        message = await refusal(recogniser="ears", recogniser_url=url)
        assert "agent.recogniser_url" in message
        assert "sesame" not in message


async def test_a_folder_without_a_model_is_refused(tmp_path):
    assert "agent.recogniser: cannot load" in await refusal(recogniser=str(tmp_path))


async def test_a_missing_extra_gives_the_install_command(monkeypatch, tmp_path):
    for name in ("agent", "chat"):
        monkeypatch.delitem(sys.modules, f"voxroute_core.agent.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "httpx_sse", None)
    assert "[agent]" in await refusal(recogniser=str(tmp_path))


def test_servers_do_not_import_its_libraries():
    code = (
        "import sys, voxroute_router.main, voxroute_backends.commands.backend; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"faster_whisper", "ctranslate2", "httpx"} & set(modules)
