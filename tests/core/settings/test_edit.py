from voxroute_backends.engines.piper.settings import PiperSettings
from voxroute_core.settings.edit import changed_keys, without_restart
from voxroute_core.settings.server import TextSettings


def sections(lexicon, **piper):
    return {
        ("", TextSettings): TextSettings(lexicon=lexicon),
        ("piper.", PiperSettings): PiperSettings(**piper),
    }


def test_an_engines_voices_wait_for_the_rest_of_its_section(tmp_path):
    running = sections({})
    assert changed_keys(running, without_restart(running, sections({}, voices=["a"]))) == [
        "piper.voices"
    ]
    wanted = sections({"SQL": "sequel"}, voices=["a"], folder=tmp_path)
    possible = without_restart(running, wanted)
    assert changed_keys(running, possible) == ["lexicon"]
    assert set(changed_keys(possible, wanted)) == {"piper.voices", "piper.folder"}
    # Piper loads a whole folder unless its voices were named.
    assert not possible["piper.", PiperSettings].model_fields_set
