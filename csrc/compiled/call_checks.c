/* Only a call that counts toward max_depth may lead back to itself. Any other would nest without end, so its
 * two ends must lie in different strongly connected components. Tarjan's algorithm finds those. */
#include <stdlib.h>

#include "base/error.h"
#include "base/vector.h"
#include "compiled/checks.h"

enum { NOWHERE = -1, NO_MORE = -2 };

typedef struct {
    int32_t order, lowest; /* from 1; `lowest` is the earliest open node that it is known to reach */
    int32_t component;     /* 0 while it is open */
    int32_t parent, next_way, open_before;
} visit;

/* The parts count as further nodes, after the graph's own. */
static int32_t callee(const hs_graph_check *check, const hs_step *step) {
    if (step->kind == HS_STEP_PART) return (int32_t)check->node_count + step->value;
    return step->kind == HS_STEP_CALL ? step->value : NOWHERE;
}

/* A part leads to its declared entries, and to the classes among its words. */
static int32_t way_out_of_part(const hs_network *network, int64_t part, int64_t way) {
    const hs_part_settings *settings = &network->parts[part];
    if (way > settings->ngram_size) return NO_MORE;
    if (way == settings->ngram_size) return HS_MAX(settings->declared_start, NOWHERE);
    const int32_t symbol = network->ngram_symbols[settings->first_symbol + way];
    return symbol <= HS_GRAPH_NODE ? HS_GRAPH_NODE - symbol : NOWHERE;
}

/* The ways out of a node are its edges, and then two for each step: past it, and into it. */
static int32_t way_out(const hs_graph_check *check, int32_t index, int64_t way) {
    const hs_network *network = check->network;
    if (index >= check->node_count) return way_out_of_part(network, index - check->node_count, way);
    const hs_graph_node *node = &network->graph.nodes[index];
    const int32_t edge_count = node[1].first_edge - node->first_edge;
    if (way < edge_count) return network->graph.edges[node->first_edge + way].target;
    way -= edge_count;
    if (way / 2 >= node[1].first_step - node->first_step) return NO_MORE;
    const hs_step *step = &network->graph.steps[node->first_step + way / 2];
    return way % 2 ? callee(check, step) : step->kind == HS_STEP_RETURN ? NOWHERE : step->target;
}

static void find_components(const hs_graph_check *check, visit *visits, int32_t root) {
    int32_t order = 1, latest_open = root;
    visits[root] = (visit){order, order, .parent = NOWHERE, .open_before = NOWHERE};
    for (int32_t node = root; node != NOWHERE;) {
        visit *own = &visits[node];
        const int32_t next = way_out(check, node, own->next_way++);
        if (next >= 0 && !visits[next].order) {
            order++;
            visits[next] = (visit){order, order, .parent = node, .open_before = latest_open};
            node = latest_open = next;
        } else if (next >= 0 && !visits[next].component) {
            own->lowest = HS_MIN(own->lowest, visits[next].order);
        } else if (next == NO_MORE) {
            for (; own->lowest == own->order && !own->component;
                 latest_open = visits[latest_open].open_before)
                visits[latest_open].component = node + 1;
            node = own->parent;
            if (node != NOWHERE) visits[node].lowest = HS_MIN(visits[node].lowest, own->lowest);
        }
    }
}

void hs_check_calls(const hs_graph_check *check) {
    const hs_network *network = check->network;
    const hs_graph *graph = &network->graph;
    visit *visits = calloc((size_t)check->node_count + network->settings.part_count + 1, sizeof *visits);
    if (!visits) check->blob->status = hs_fail_memory(check->blob->error);
    for (int32_t node = 0; node < check->node_count && check->blob->status == HS_OK; node++) {
        if (check->level_of_node[node] < 0) continue; /* nothing reaches it, so its steps are unchecked */
        for (int32_t index = graph->nodes[node].first_step; index < graph->nodes[node + 1].first_step;
             index++) {
            const int32_t called = callee(check, &graph->steps[index]);
            if (called == NOWHERE) continue;
            if (!visits[node].order) find_components(check, visits, node);
            hs_blob_require(check->blob, visits[node].component != visits[called].component, "calls");
        }
    }
    free(visits);
}
