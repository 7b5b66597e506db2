package recall

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sven/agent"
	"sven/agent/store"
	"sven/tools"
)

const (
	// embedTime leaves a local server the time to load its model.
	embedTime  = 15 * time.Second
	embedBatch = 32
	// maxEmbedded keeps a text within the 2,048 tokens that many models take.
	maxEmbedded = 4000
	// leastEmbedded fits the 512 tokens of small models, and maxBatchBytes the 16,384 that Mistral takes in a request.
	leastEmbedded = 500
	maxBatchBytes = 16000
	maxRefusals   = 3
)

var errTooSlow = fmt.Errorf("the embedding model gave no answer within %v; check its server, or recall.embedding_model", embedTime)

// embedQuery gives a query's vector, which is empty if there can be none, and says how the search is ranked.
func (r *Recall) embedQuery(ctx context.Context, query string) (vector store.Vector, note string) {
	ctx, cancel := context.WithTimeoutCause(ctx, embedTime, errTooSlow)
	defer cancel()
	var vectors []store.Vector
	embed, err := r.Embedder()
	if err == nil {
		vectors, err = embed(ctx, []string{query}, true)
	}
	if err != nil {
		return vector, "Ranked by words alone (BM25): " + cmp.Or(context.Cause(ctx), err).Error()
	}
	note = "Ranked by words and meaning; the last may be unrelated."
	if complete, err := r.embedRest(ctx, embed, vectors[0]); !complete {
		note += fmt.Sprintf(" Some memories have no vector from %s yet, and are found only by their words. Each recall embeds more.", vectors[0].Model)
		if err != nil {
			note += " This time: " + err.Error()
		}
	}
	return vectors[0], note
}

// embedNew gives a new memory its vector, or else a remark.
func (r *Recall) embedNew(ctx context.Context, m store.Memory) (remark string) {
	ctx, cancel := context.WithTimeoutCause(ctx, embedTime, errTooSlow)
	defer cancel()
	embed, err := r.Embedder()
	if err != nil {
		return "" // recall says so
	}
	if err := r.embedAll(ctx, embed, []store.Memory{m}); err != nil {
		return " It is found only by its words until a recall can embed it: " + cmp.Or(context.Cause(ctx), err).Error()
	}
	return ""
}

// embedRest works through the memories that have no vector like this one.
func (r *Recall) embedRest(ctx context.Context, embed agent.Embed, like store.Vector) (complete bool, refusal error) {
	// After a failure they go one by one, so that a text which the model refuses does not hold up the others.
	size, refused := embedBatch, 0
	for start := time.Now(); time.Since(start) < catchUpTime && refused < maxRefusals; {
		waiting, err := r.Engine.Store.Unembedded(like, refused+size)
		if len(waiting) <= refused {
			return len(waiting) == 0 && err == nil, cmp.Or(err, refusal)
		}
		if err := r.embedAll(ctx, embed, waiting[refused:]); err != nil {
			if size == 1 {
				refused++
			}
			size, refusal = 1, err
		}
	}
	return false, refusal
}

// embedAll embeds as many of the memories as fit in one request.
func (r *Recall) embedAll(ctx context.Context, embed agent.Embed, memories []store.Memory) error {
	var ids []int64
	var texts []string
	room := maxBatchBytes
	for _, m := range memories {
		text := tools.Clip(r.mask(m.Text()), maxEmbedded)
		if room -= len(text); room < 0 {
			break
		}
		ids, texts = append(ids, m.ID), append(texts, text)
	}
	vectors, err := embed(ctx, texts, false)
	if err != nil && len(texts) == 1 && len(texts[0]) > leastEmbedded { // some servers refuse what others cut
		vectors, err = embed(ctx, []string{tools.Clip(texts[0], leastEmbedded)}, false)
	}
	if err != nil {
		return err
	}
	return r.Engine.Store.SetVectors(ids, vectors)
}
