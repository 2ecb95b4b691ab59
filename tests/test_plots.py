"""The data that each plot draws, against values worked out by hand."""

import io
import itertools
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.text import Text
from numpy.testing import assert_allclose

import symcompat as sc
from symcompat.teaching.plotting.plots import plot

import gallery

PAIR = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \n P(Y=1 | X) = 0.2 + 0.3 X")
VARIED = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \n P(Y=1 | X=0) = 0.2 \n P(Y=1 | X=1) = t")
SCAN = PAIR.scan()


def drawn(*arguments, **options):
    ax = Figure(dpi=30).subplots()
    assert plot(*arguments, **options, ax=ax) is ax
    return ax


def texts(items):
    return [text.get_text() for text in items]


def arrows(ax):
    return {p.get_gid(): p.get_linewidth() for p in ax.patches if isinstance(p, FancyArrowPatch)}


def test_a_heat_map_has_the_first_variable_down():
    ax = drawn(PAIR.stationary())
    assert_allclose(ax.images[0].get_array(), np.array([[20, 5], [8, 8]]) / 41)
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("X", "Y")
    assert {t.get_position(): t.get_text() for t in ax.texts}[1, 0] == "5/41"


def test_a_heat_map_of_three_variables_keeps_cells_under_their_labels():
    ax = drawn(sc.joint({"A": [0, 1], "B": ["u", "v"], "C": [0, 1, 2]}, range(12)))
    column = texts(ax.get_xticklabels()).index("v, 0")
    assert ax.images[0].get_array()[1, column] == pytest.approx(9 / 66)
    assert texts(ax.texts)[:2] == ["0", "1/66"]


def test_irrational_cells_keep_trailing_zeros():
    ax = drawn(sc.model("logit P(X=1) = 0.08").stationary())
    assert texts(ax.texts) == ["0.480", "0.520"]


def test_a_diagram_has_an_arrow_for_each_possible_move():
    ax = drawn(sc.chain([[0, "1/4", "3/4"], [0, 0, 1], [0, 1, 0]]))
    widths = arrows(ax)
    assert list(widths) == ["0-1", "0-2", "1-2", "2-1"]
    assert widths["0-1"] < widths["0-2"] < widths["1-2"] == widths["2-1"]
    assert texts(ax.texts) == ["0", "1", "2", "1/4", "3/4", "1", "1"]
    is_white = [p.get_facecolor() == (1, 1, 1, 1) for p in ax.patches if isinstance(p, Circle)]
    assert is_white == [True, False, False]


def test_a_diagram_shows_formulas():
    ax = drawn(sc.chain([["1 - a", "a"], ["b", "1 - b"]]))
    assert texts(ax.texts)[2:] == ["1 - a", "a", "b", "1 - b"]


@pytest.mark.parametrize("inches", [4, 5, 7])
@pytest.mark.parametrize("entries", [("0.3", "0.6", "0.25", "0.9"), ("s", "1 - s", "1/4", "t")])
def test_the_labels_of_a_diagram_do_not_meet(entries, inches):
    lines = "P(X=1|Y=0) = {} \n P(X=1|Y=1) = {} \n P(Y=1|X=0) = {} \n P(Y=1|X=1) = {}"
    figure = Figure((inches, inches))
    ax = plot(sc.model(lines.format(*entries)).scan(), ax=figure.subplots())
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 4 + 16
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_states_of_a_diagram_share_one_size_of_type():
    ax = drawn(sc.model(gallery.WEATHER).scan())
    assert texts(ax.texts)[:2] == ["sun\nwalk", "sun\nbike"]
    assert len({text.get_size() for text in ax.texts}) == 1


def test_specified_against_achieved():
    ax = drawn(SCAN.diagnose())
    specified, achieved = (line.get_xdata() for line in ax.lines)
    assert_allclose(specified, [0.2, 0.8, 0.2, 0.5])
    assert_allclose(achieved, [2 / 7, 8 / 13, 0.2, 0.5])
    assert texts(ax.get_yticklabels())[1] == "P(X=1 | Y=1)"


def test_a_row_that_is_never_visited_has_no_achieved_value():
    model = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \n P(Y=1 | X) = 0")
    assert_allclose(drawn(model.scan().diagnose()).lines[1].get_xdata(), [0.2, np.nan, 0, 0])


def test_many_entries_of_compatible_conditionals_lie_on_the_diagonal():
    law = sc.joint({name: [0, 1] for name in "ABCD"}, range(1, 17))
    points = drawn(sc.Model(law.conditionals()).scan().diagnose()).lines[0]
    assert len(points.get_xdata()) == 32 and points.get_xdata()[0] == pytest.approx(9 / 10)
    assert_allclose(points.get_xdata(), points.get_ydata())


def test_convergence_is_geometric():
    ax = drawn(sc.chain([[0.9, 0.1], [0.5, 0.5]]), start=0, sweeps=6)
    assert_allclose(ax.lines[0].get_ydata(), 0.4 ** np.arange(7) / 6)
    assert ax.get_yscale() == "log"


def test_a_distance_of_zero_is_drawn():
    ax = drawn(sc.chain([[0.5, 0.5], [0.5, 0.5]]), sweeps=2)
    assert list(ax.lines[0].get_ydata()) == [0.5, 0, 0] and ax.get_yscale() == "linear"


def test_an_event_by_sweep_follows_the_recurrence():
    curve, limit = drawn(SCAN, "Y=1", start="X=0, Y=1", sweeps=2).lines
    assert_allclose(curve.get_ydata(), [1, 0.44, 0.26 + 0.18 * 0.44])
    assert limit.get_ydata()[0] == pytest.approx(13 / 41)


def test_a_cycle_has_no_line_for_its_limit():
    (curve,) = drawn(sc.chain([[0, 1], [1, 0]]), "state=1", sweeps=3).lines
    assert list(curve.get_ydata()) == [0, 1, 0, 1]


def test_a_long_trace_is_thinned_but_keeps_its_end():
    trace = SCAN.simulate(6000, seed=3)
    curve, exact = drawn(trace, "Y=1").lines
    sweeps = curve.get_xdata()
    assert len(sweeps) < 6000 and (sweeps[0], sweeps[-1]) == (1, 6000)
    assert_allclose(curve.get_ydata(), np.cumsum(trace.states % 2)[sweeps - 1] / sweeps)
    assert exact.get_ydata()[0] == pytest.approx(13 / 41) and exact.get_label() == "exact ≈ 0.3171"


def test_a_parameter_sweep():
    t, q = drawn(VARIED.stationary(), "Y=1", over={"t": (0, 1)}).lines[0].get_data()
    assert_allclose(t, np.linspace(0, 1, 101))
    assert_allclose(q, (0.2 + 0.2 * (t - 0.2)) / (1 - 0.6 * (t - 0.2)))


def test_curves_on_the_same_axes_differ_in_colour():
    law, over = VARIED.stationary(), {"t": [0, 1]}
    ax = plot(law, "X=1", over=over, ax=drawn(law, "X=1", over=over))
    assert ax.get_ylabel() == "P(X=1)"
    plot(law, "Y=1", over=over, ax=ax)
    assert len({line.get_color() for line in ax.lines}) == 3 and ax.get_ylabel() == "probability"


def test_a_sweep_has_gaps_where_the_formula_would_lie():
    law = sc.chain([["1 - t", "t"], ["t", "1 - t"]]).stationary()
    heights = drawn(law, "state=1", over={"t": [0, "1/3", 1, 2]}).lines[0].get_ydata()
    assert_allclose(heights, [np.nan, 0.5, 0.5, np.nan])


def test_names_stay_text():
    law = sc.joint({r"$\a$": [r"$\b$", "_c"], r"$\d$": [r"$\e$", "f"]}, [1, 2, 3, 4])
    scan = sc.Model(law.conditionals()).scan()
    for ax in (
        *map(drawn, (law, scan, scan.diagnose(), scan.simulate(5))),
        drawn(scan, sweeps=2),
        drawn(scan, {r"$\a$": r"$\b$"}),
    ):
        ax.figure.savefig(io.BytesIO(), format="png")  # read as mathtext, these names would raise
        assert any(r"$\a$" in text.get_text() for text in ax.figure.findobj(Text))


def test_no_setting_changes_and_a_figure_is_made_only_when_needed():
    pyplot.close(pyplot.figure())  # Matplotlib settles on its backend
    settings, figures = dict(matplotlib.rcParams), pyplot.get_fignums()
    drawn(SCAN)
    with pytest.raises(sc.ModelError):
        plot(VARIED.stationary())
    assert pyplot.get_fignums() == figures
    figure = plot(SCAN).figure
    assert pyplot.get_fignums() == [*figures, figure.number]
    pyplot.close(figure)
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (PAIR, {}, "no plot of a Model"),
        (PAIR.stationary(), {"event": "X=1"}, "no plot with event"),
        (SCAN, {"over": {"t": (0, 1)}}, "stationary"),
        (SCAN, {"sweeps": -1}, "not a number of sweeps"),
        (SCAN, {"sweeps": "k"}, "not a number of sweeps"),
        (SCAN, {"sweeps": 10**6}, "fit a plot"),
        (SCAN, {"event": "Z=1"}, "not a variable"),
        (SCAN, {"event": []}, "no event"),
        (SCAN, {"ax": [1]}, "one Matplotlib Axes"),
        (sc.chain(np.eye(17, dtype=int)), {}, "fit a plot"),
        (VARIED.stationary(), {}, "values for t"),
        (VARIED.scan().diagnose(), {}, "values for t"),
        (VARIED.stationary(), {"over": "t"}, "one parameter"),
        (VARIED.stationary(), {"over": {"s": (0, 1)}}, "leaves t"),
        (VARIED.stationary(), {"over": {"t": (1, 0)}}, "low < high"),
        (VARIED.stationary(), {"over": {"t": (0, "u")}}, "pair of numbers"),
        (VARIED.stationary(), {"over": {"t": [2, 3]}}, "outside"),
        (PAIR.stationary(), {"over": {"t": (0, 1)}}, "not a parameter"),
        (sc.model("X ~ Normal(0, var=1)").stationary(), {}, "finite"),
    ],
)
def test_refusals(result, options, message):
    with pytest.raises(sc.SymcompatError, match=message):
        plot(result, **options)


def test_without_matplotlib_the_error_names_the_extra():
    script = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "import symcompat as sc\n"
        "from symcompat.teaching.plotting.plots import plot\n"
        "plot(sc.chain([[1]]))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Unsupported: Plots need Matplotlib: pip install 'symcompat[plot]'" in run.stderr
