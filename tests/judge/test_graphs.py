from hypothesis import given
from hypothesis import strategies as st

from sitemapcrawler.judge.links import Depths, in_loops

NODES = range(12)
nodes = st.sampled_from(NODES)


@given(st.dictionaries(nodes, st.lists(nodes, max_size=4)), st.dictionaries(nodes, nodes, max_size=5))
def test_depth_is_the_cheapest_path_where_links_cost_one_and_redirects_nothing(links, redirects):
    links = {page: targets for page, targets in links.items() if page not in redirects}
    edges = [(a, b, 1) for a, targets in links.items() for b in targets] + [
        (*r, 0) for r in redirects.items()
    ]
    cheapest = {0: 0}
    for a, b, cost in edges * len(NODES):
        if a in cheapest:
            cheapest[b] = min(cheapest.get(b, 99), cheapest[a] + cost)
    depths = Depths(len(NODES), 0, lambda level: ((page, links.get(page, [])) for page in level), redirects)
    assert [depths.depth(page) for page in NODES] == [cheapest.get(page) for page in NODES]


@given(st.dictionaries(nodes, nodes))
def test_only_pages_on_a_cycle_lead_back(pointers):
    def returns(start):
        node = start
        return any((node := pointers.get(node)) == start for _ in NODES)

    assert in_loops(pointers) == set(filter(returns, pointers))
