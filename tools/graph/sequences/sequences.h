// Finds the layers of sequence models among a graph's stages, and gives them to routines of the
// library: attention, normalisation, linear layers and their activations.
//
// It looks at what the stages compute, so it does not matter which nodes an exporter chose. Tensors
// stay FP32 between the routines, and what is not recognised stays as it is.
#ifndef TOOLS_GRAPH_SEQUENCES_SEQUENCES_H
#define TOOLS_GRAPH_SEQUENCES_SEQUENCES_H

#include "tools/graph/ir/ir.h"

void recognise_sequences(struct graph *g);
// The activations that no routine has taken.
void recognise_gates(struct graph *g);

#endif
