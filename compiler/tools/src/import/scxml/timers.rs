//! SCXML's spelling of a time-out: a delayed `<send>` on entry, a transition of that state which awaits it, and
//! perhaps a `<cancel>` on the way out. A transition that stays and sends it again makes it periodic.

use std::collections::{BTreeMap, HashMap, HashSet};

use roxmltree::Node as Element;

use super::reader::Reader;
use super::send::{self, Route};
use super::xml::{children, span};
use crate::import::descriptor;
use crate::import::draft::{NodeId, Trigger};
use crate::import::fault::quoted;

/// Where an event's name stands.
#[derive(Default)]
struct Mentions<'a> {
    /// Those with a delay. What is sent at once is an event of the same name beside the timer.
    sends: Vec<Element<'a, 'a>>,
    transitions: Vec<Element<'a, 'a>>,
}

/// One state's use of an event.
struct Timer<'a> {
    state: Element<'a, 'a>,
    start: Element<'a, 'a>,
    restarts: Vec<Element<'a, 'a>>,
    transitions: Vec<Element<'a, 'a>>,
}

#[derive(Default)]
struct Cancels<'a> {
    /// By the id of the `<send>` and the state that it is in.
    of_start: HashMap<(&'a str, roxmltree::NodeId), Vec<Element<'a, 'a>>>,
    /// The ids that are also cancelled while their state may be active.
    early: HashSet<&'a str>,
}

fn is(element: Element<'_, '_>, tag: &str) -> bool {
    element.tag_name().name() == tag
}

/// The state in whose `block` the action stands.
fn owner<'a>(action: Element<'a, 'a>, block: &str) -> Option<Element<'a, 'a>> {
    action.parent().filter(|&parent| is(parent, block))?.parent()
}

fn leaves(transition: Element<'_, '_>) -> bool {
    transition.has_attribute("target") && transition.attribute("type") != Some("internal")
}

impl<'a> Cancels<'a> {
    fn of(elements: &[Element<'a, 'a>]) -> Self {
        /// How many senders of one id are looked for inside a state that cancels it.
        const SEARCHED: usize = 64;
        let mut cancels = Self::default();
        let mut senders = HashMap::<_, Vec<_>>::new();
        for &send in elements.iter().filter(|&&element| is(element, "send")) {
            if let Some((id, state)) = send.attribute("id").zip(owner(send, "onentry")) {
                senders.entry(id).or_default().push(state);
                cancels.of_start.insert((id, state.id()), Vec::new());
            }
        }
        for (cancel, id) in elements.iter().filter_map(|&element| Some((element, element.attribute("sendid")?))) {
            let left =
                owner(cancel, "onexit").or(owner(cancel, "transition").filter(|_| cancel.parent().is_some_and(leaves)));
            let inside = senders.get(id).into_iter().flatten().take(SEARCHED).copied();
            let inside = inside.filter(|state| state.ancestors().any(|it| Some(it) == left));
            match left.into_iter().chain(inside).find(|state| cancels.of_start.contains_key(&(id, state.id()))) {
                Some(state) => cancels.of_start.entry((id, state.id())).or_default().push(cancel),
                None => _ = cancels.early.insert(id),
            }
        }
        cancels
    }
}

impl<'a> Timer<'a> {
    /// `None` unless the event is nothing but a time-out.
    fn all(mentions: &Mentions<'a>, cancels: &Cancels<'a>) -> Option<Vec<Self>> {
        let is_bare = |send: Element<'_, '_>| {
            let is_needed = send.attribute("id").is_some_and(|id| cancels.early.contains(id));
            let has_more = ["namelist", "idlocation"].iter().any(|&it| send.has_attribute(it));
            send::route(send) == Route::Own && children(send).next().is_none() && !has_more && !is_needed
        };
        mentions.sends.iter().all(|&send| is_bare(send)).then_some(())?;
        let mut timers = BTreeMap::new();
        for &start in &mentions.sends {
            if let Some(state) = owner(start, "onentry") {
                let timer = Self { state, start, restarts: Vec::new(), transitions: Vec::new() };
                timers.insert(state.id().get(), timer).is_none().then_some(())?;
            }
        }
        for &restart in mentions.sends.iter().filter(|&&send| owner(send, "onentry").is_none()) {
            timers.get_mut(&owner(restart, "transition")?.id().get())?.restarts.push(restart);
        }
        for &transition in &mentions.transitions {
            timers.get_mut(&transition.parent()?.id().get())?.transitions.push(transition);
        }
        timers.values().all(Self::is_regular).then(|| timers.into_values().collect())
    }

    /// Whether it is awaited, and is sent again never or else whenever the state stays.
    fn is_regular(&self) -> bool {
        let delay = |send: Element<'a, 'a>| (send.attribute("delay"), send.attribute("delayexpr"));
        let staying = self.transitions.iter().copied().filter(|&transition| !leaves(transition));
        let is_periodic = self.restarts.iter().filter_map(Element::parent).eq(staying)
            && self.restarts.iter().all(|&restart| delay(restart) == delay(self.start));
        self.transitions
            .last()
            .is_some_and(|last| self.restarts.is_empty() || (is_periodic && !last.has_attribute("cond")))
    }

    /// Whether nothing but the time-out can end the state, so that there is nothing to cancel.
    fn always_runs_out(&self, moving: &HashSet<roxmltree::NodeId>) -> bool {
        let moves = children(self.state).filter(|&it| is(it, "transition") && it.has_attribute("target"));
        let is_alone =
            |it: Element<'_, '_>| it.attribute("event").is_some_and(|events| events.split_whitespace().count() == 1);
        let own = self.transitions.iter().filter(|it| it.has_attribute("target") && is_alone(**it));
        moves.count() == own.count()
            && children(self.state).all(|child| !is(child, "state") && !is(child, "parallel"))
            && self.state.ancestors().skip(1).all(|it| !is(it, "parallel") && !moving.contains(&it.id()))
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn find_timers(&mut self, elements: &[Element<'a, 'a>]) {
        let mut mentions = BTreeMap::<&str, Mentions<'a>>::new();
        for &element in elements {
            for name in element.attribute("event").unwrap_or_default().split_whitespace() {
                let mentions = mentions.entry(descriptor::stem(name)).or_default();
                if is(element, "transition") {
                    mentions.transitions.push(element);
                } else if send::is_delayed(element) {
                    mentions.sends.push(element);
                }
            }
        }
        let cancels = Cancels::of(elements);
        let moves = elements.iter().filter(|&&it| is(it, "transition") && it.has_attribute("target"));
        let moving: HashSet<_> = moves.filter_map(|transition| Some(transition.parent()?.id())).collect();
        let nodes: HashMap<_, NodeId> = self.elements.iter().enumerate().map(|(node, it)| (it.id(), node)).collect();
        for (event, mentions) in mentions {
            let timers = Timer::all(&mentions, &cancels).unwrap_or_default();
            let parts = timers.iter().map(|timer| Some((*nodes.get(&timer.state.id())?, self.delay_of(timer.start)?)));
            let parts = parts.collect::<Option<Vec<_>>>().unwrap_or_default();
            for (timer, (node, delay)) in timers.iter().zip(parts) {
                let delay = self.draft.delay(delay);
                let trigger = if timer.restarts.is_empty() { Trigger::After(delay) } else { Trigger::Every(delay) };
                self.timers.entry(event).or_default().insert(node, trigger);
                let cancelled =
                    timer.start.attribute("id").and_then(|id| cancels.of_start.get(&(id, timer.state.id())));
                self.absorb(event, timer, cancelled.map_or(&[], Vec::as_slice), &moving);
                self.draft.note_on(Some(node));
            }
        }
    }

    fn absorb(
        &mut self,
        event: &str,
        timer: &Timer<'a>,
        cancels: &[Element<'a, 'a>],
        moving: &HashSet<roxmltree::NodeId>,
    ) {
        self.timer_parts.extend([timer.start].iter().chain(&timer.restarts).chain(cancels).map(Element::id));
        // A last transition that only keeps the period going.
        let idle = timer.restarts.last().and_then(Element::parent).filter(|last| {
            timer.transitions.len() > 1
                && timer.transitions.last() == Some(last)
                && last.attributes().len() == 1
                && children(*last).count() == 1
        });
        self.timer_parts.extend(idle.map(|it| it.id()));
        let event_name = quoted(event);
        if !cancels.iter().any(|&cancel| owner(cancel, "onexit") == Some(timer.state)) && !timer.always_runs_out(moving)
        {
            let message =
                format!("{event_name} is read as a timer, which ends with its state even without a `<cancel>`");
            self.draft.guess(span(timer.start), message);
        }
        if self.has_wider_descriptor(event) {
            let message = format!("{event_name} is read as a timer, which no `*` and no shorter name matches");
            self.draft.guess(span(timer.start), message);
        }
    }
}
