// Command example speaks into hello.wav, and then interrupts a turn of a conversation.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"time"

	voxroute "github.com/voxroute/voxroute/clients/go"
	"github.com/voxroute/voxroute/clients/go/voxroutev1"
)

func main() {
	server := flag.String("server", "localhost:50051", "the router's `host:port`")
	flag.Parse()
	if err := run(*server); err != nil {
		log.Fatal(err)
	}
}

func run(server string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := voxroute.Connect(server, voxroute.Options{APIKey: os.Getenv("VOXROUTE_API_KEY")})
	if err != nil {
		return err
	}
	defer client.Close()
	if err := speak(ctx, client); err != nil {
		return err
	}
	return bargeIn(ctx, client)
}

// Nobody listens live here, so any speed will do.
var batch = &voxroutev1.RoutingPreferences{Priority: voxroutev1.Priority_PRIORITY_BATCH}

func speak(ctx context.Context, client *voxroute.Client) error {
	config := &voxroutev1.SynthesisConfig{
		Routing: batch,
		Format:  &voxroutev1.AudioFormat{Encoding: voxroutev1.AudioEncoding_AUDIO_ENCODING_WAV},
	}
	// A word at a time, as from a language model.
	deltas := strings.SplitAfterSeq("Your table is ready. Please follow me.", " ")
	var wav []byte
	for event, err := range client.Synthesize(ctx, config, voxroute.Deltas(deltas)) {
		if err != nil {
			return err
		}
		if started := event.GetStarted(); started != nil {
			fmt.Println("voice:", started.GetDecision().GetChosen().GetVoice())
		}
		wav = append(wav, event.GetAudio().GetData()...)
	}
	return os.WriteFile("hello.wav", wav, 0o666)
}

func bargeIn(ctx context.Context, client *voxroute.Client) error {
	config := &voxroutev1.SynthesisConfig{Routing: batch}
	conversation, err := client.Converse(ctx, &voxroutev1.ConversationConfig{Synthesis: config})
	if err != nil {
		return err
	}
	defer conversation.Close()
	turn, err := conversation.Say(voxroute.String("Today we have soup, fresh bread and a large green salad."))
	if err != nil {
		return err
	}
	secondOfAudio := 2 * int(conversation.Format().GetSampleRateHz())
	received := 0
	for event, err := range conversation.Events() {
		if err != nil {
			return err
		}
		if failed := event.GetTurnFailed(); failed != nil {
			return fmt.Errorf("the turn failed: %s", failed.GetFailure().GetMessage())
		}
		if received += len(event.GetAudio().GetData()); received >= secondOfAudio {
			break
		}
	}
	answer, err := conversation.Interrupt(ctx, turn, time.Second)
	if err != nil {
		return err
	}
	fmt.Printf("heard: %q\nunheard: %q\n", answer.GetHeard().GetText(), answer.GetUnheard().GetText())
	return nil
}
