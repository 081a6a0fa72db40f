"""`voxroute check`."""

import pytest
import yaml

from tests.support.commands import run
from voxroute_core.serving import check

SECRET = "sk-0123456789abcdefghij"


@pytest.fixture
def checked(tmp_path, capsys, monkeypatch):
    def status_and_lines(text):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "voxroute.yaml").write_text(text)
        return check.run(tmp_path / "voxroute.yaml"), capsys.readouterr().err.splitlines()

    return status_and_lines


def test_every_problem_is_named_at_once(checked):
    settings = {
        "prot": 1,
        "lexicon": {"SQL": "", "Vox": "//"},
        "api_keys_file": "keys.yaml",
        "backend_ca": "ca.crt",
        "named_voices": {"pocket/anna": {"audio": "anna.wav"}},
        "router": {"quality": {"piper": 101}, "allowed_origins": ["*"]},
        "agent": {"llm": "chat"},
        "kokoro": {"custom_voices": "voices"},
        "piper": {"folder": ".", "voices": ["mine"]},
        "upstream": {"base_url": "nowhere"},
    }
    status, lines = checked(yaml.safe_dump(settings))
    named = ["prot", "'SQL'", "keys.yaml", "ca.crt", "anna.wav", "quality.piper", "allowed_origins"]
    named += ["agent.llm_url", "kokoro.custom_voices", "mine.onnx", "upstream.base_url"]
    assert (status, len(lines)) == (1, len(named)), lines
    assert [name for name in [*named, "'Vox'"] if name not in "".join(lines)] == []


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("router: {backends: []}", "no backends"),
        (f"{{api_keys: {{a: {SECRET}}}, router: {{wyoming_port: 1}}}}", "router.wyoming_key"),
        (f"backend_api_key: !{SECRET} x", "not valid YAML at line 1"),
        (f"api_keys: {{a: {{key:{SECRET}}}}}", "api_keys.a.key"),
        ("port: 2020-13-45", "not valid YAML"),
        ("lexicon: {a: b}\nport: 1\nlexicon: {c: d}", "line 3 repeats the key of line 1"),
        ("lexicon:\n  SQL: sequel\n  SQL: squeal", "line 3 repeats the key of line 2"),
        ("lexicon: {NO: nitric oxide}", "in quotes"),
        ("lexicon: {IV: 4}", "in quotes"),
        ("router:\n  backends:\n", "no backends"),
    ],
)
def test_what_would_stop_a_start_fails_without_showing_a_key(checked, text, problem):
    status, lines = checked(text)
    assert (status, problem in lines[0], SECRET in "".join(lines)) == (1, True, False), lines


@pytest.mark.parametrize(
    "text",
    [
        "lexicon:\nrouter:\n  allowed_origins:\n  # - https://shop.example.com\n",
        "router: {voice_aliases: &a {<<: {x: a/b}, x: a/c}}\nlexicon: {<<: *a}",
    ],
)
def test_emptied_lists_and_merged_mappings_are_no_problem(checked, text):
    assert checked(text) == (0, [])


def test_a_file_in_another_encoding_is_named_as_such(tmp_path, capsys):
    (file := tmp_path / "voxroute.yaml").write_text("lexicon: {café: caffay}", encoding="cp1252")
    assert (check.run(file), "not UTF-8" in capsys.readouterr().err) == (1, True)


def test_an_engine_that_is_not_installed_is_said_to_be_unchecked(checked):
    status, (line,) = checked("pocket: {temperature: 9}")
    assert (status, line.startswith("not checked: the section pocket")) == (0, True)


@pytest.mark.fleet
@pytest.mark.parametrize(("text", "status"), [("piper: {noise_scale: 0}", 0), ("piper: {x: 0}", 1)])
def test_the_command_exits_with_the_verdict(tmp_path, text, status):
    (tmp_path / "voxroute.yaml").write_text(text)
    assert run("check", "--config", tmp_path / "voxroute.yaml").returncode == status
