package voxroute

import (
	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/protobuf/proto"
)

// carriedConfig is the config with which a conversation goes on in a new call.
type carriedConfig struct {
	config   *voxroutev1.ConversationConfig
	chosen   *voxroutev1.GoingAway // The voice and the language that the last server had chosen.
	isPinned bool                  // The present server takes that voice for the caller's choice.
	onTrial  bool                  // It was not told that voice, for the sake of an update that may be refused.
}

func carry(given *voxroutev1.ConversationConfig) carriedConfig {
	config := &voxroutev1.ConversationConfig{
		Synthesis: &voxroutev1.SynthesisConfig{Routing: &voxroutev1.RoutingPreferences{}},
	}
	proto.Merge(config, given)
	return carriedConfig{config: config}
}

func (c *carriedConfig) mayChangeVoice() bool {
	synthesis := c.config.Synthesis
	if allowed := synthesis.Routing.AllowVoiceChange; allowed != nil {
		return *allowed
	}
	return synthesis.Voice == "" && synthesis.CustomVoice == nil
}

func (c *carriedConfig) apply(update *voxroutev1.Update) {
	if update == nil {
		return
	}
	synthesis := c.config.Synthesis
	if update.Voice != nil {
		synthesis.Voice, synthesis.CustomVoice, synthesis.Routing.Engines = *update.Voice, nil, nil
	}
	if update.Language != nil {
		synthesis.Language = *update.Language
	}
	if update.Speed != nil {
		synthesis.Speed = update.Speed
	}
	if update.BudgetMs != nil {
		synthesis.Routing.BudgetMs = *update.BudgetMs
	}
}

// forNextCall names the chosen voice, unless an update ahead of the held turns would choose anew.
func (c *carriedConfig) forNextCall(held []*request) *voxroutev1.ConversationConfig {
	holdsVoice := c.chosen.GetVoice() != ""
	c.onTrial = false
	for _, r := range held {
		if choosesAnew(r.GetUpdate()) {
			c.onTrial = holdsVoice
		}
		if r.TurnId != "" {
			break
		}
	}
	config := proto.CloneOf(c.config)
	if c.isPinned = holdsVoice && !c.onTrial; c.isPinned {
		synthesis := config.Synthesis
		synthesis.Voice = c.chosen.Voice
		if synthesis.Language == "" {
			synthesis.Language = c.chosen.Language
		}
		synthesis.Routing.AllowVoiceChange = proto.Bool(c.mayChangeVoice())
		synthesis.Routing.Strict = false // As in any turn after the first.
	}
	return config
}

func (c *carriedConfig) listeningSampleBytes() int {
	switch c.config.GetListening().GetEncoding() {
	case voxroutev1.AudioEncoding_AUDIO_ENCODING_PCM_F32LE:
		return 4
	case voxroutev1.AudioEncoding_AUDIO_ENCODING_MULAW, voxroutev1.AudioEncoding_AUDIO_ENCODING_ALAW:
		return 1
	}
	return 2
}

func choosesAnew(update *voxroutev1.Update) bool {
	return update != nil && (update.Voice != nil || update.Language != nil || update.BudgetMs != nil)
}
