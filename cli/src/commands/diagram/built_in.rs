//! A layout without Graphviz. It has no clusters, so a parent is a box of its own, and each child names its parent.

use fromset_compiler::emit::diagram::{Coverage, Picture, Stroke, label_lines, theme, wrap};
use fromset_compiler::model::{Entry, State, StateKind};
use layout::adt::dag::NodeHandle;
use layout::core::base::Orientation;
use layout::core::geometry::Point;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use super::canvas::{self, Canvas};

pub fn draw(picture: &Picture<'_>) -> String {
    let machine = picture.machine;
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let texts: Vec<_> = machine.states.iter().map(|state| text_of(picture, state)).collect();
    let boxes: Vec<_> = texts.iter().map(|text| add_box(&mut graph, canvas::size_of_box(text))).collect();
    let start = add_box(&mut graph, Point::splat(12.0));

    let mut enter = |from: NodeHandle, entry: &Entry, label: &str| {
        for target in &entry.targets {
            graph.add_edge(arrow(label, theme::LINE, false), from, boxes[target.index()]);
        }
    };
    enter(start, &machine.initial, "");
    for (state, &from) in machine.states.iter().zip(&boxes) {
        match state.kind {
            StateKind::Parallel => {
                enter(from, &Entry { targets: state.children.clone(), ..Entry::default() }, "(region)")
            }
            StateKind::History { .. } => enter(from, &state.initial, "(default)"),
            _ => enter(from, &state.initial, "(initial)"),
        }
    }
    for drawn in picture.arrows() {
        let label: Vec<_> = label_lines(&drawn.lines).collect();
        let colour = theme::arrow_colour(drawn.stroke, drawn.coverage).unwrap_or(theme::LINE);
        let is_dashed = drawn.stroke != Stroke::Move || drawn.coverage == Some(Coverage::Missed);
        graph.add_edge(arrow(&label.join("\n"), colour, is_dashed), boxes[drawn.from.index()], boxes[drawn.to.index()]);
    }

    // Untangling takes time that grows much faster than the graph.
    let is_crowded = picture.arrow_count() > 150;
    let mut canvas = Canvas::default();
    graph.do_it(false, is_crowded, false, &mut canvas);
    canvas.start(graph.pos(start).center());
    for ((state, text), &place) in machine.states.iter().zip(&texts).zip(&boxes) {
        canvas.state(state, picture.paint(state), graph.pos(place).bbox(false), text);
    }
    if !picture.is_inset {
        canvas.title(&machine.name, picture.caption().as_deref());
    }
    canvas.finish(&machine.name)
}

/// Its name, and then its notes.
fn text_of(picture: &Picture<'_>, state: &State) -> Vec<String> {
    let kind = match state.kind {
        StateKind::History { deep: true } => "deep history ",
        StateKind::History { deep: false } => "history ",
        _ => "",
    };
    let parent = state.parent.map(|parent| format!("{kind}in {}", picture.machine[parent].name));
    let notes = picture.notes(state.id).iter().flat_map(|note| wrap(note, 36)).map(str::to_owned);
    [state.name.clone()].into_iter().chain(parent).chain(notes).collect()
}

fn add_box(graph: &mut VisualGraph, size: Point) -> NodeHandle {
    graph.add_node(Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::LeftToRight, size))
}

fn arrow(label: &str, colour: &str, is_dashed: bool) -> Arrow {
    let mut arrow = Arrow::simple_with_properties(label, colour);
    // The engine takes every letter to be as wide as it is high.
    arrow.look.font_size = 8;
    if is_dashed {
        arrow.line_style = LineStyleKind::Dashed;
    }
    arrow
}
