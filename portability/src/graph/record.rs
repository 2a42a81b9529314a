//! Recording. It belongs to a thread: all that thread's work on the space is recorded, through
//! whichever view, clone or other queue of the space it comes.

use std::cell::RefCell;
use std::mem;
use std::sync::Arc;

use spelt_codegen::ir::Access;

use super::node::{Action, Control, DeviceLaunch, Node, Recorded};
use crate::backend::Allocation;
use crate::launch::arguments::{Arguments, Bindings};
use crate::launch::workspace::Owned;
use crate::{Error, ExecSpace, Portable, Result};

struct Recording {
    space: ExecSpace,
    /// Those of the innermost loop so far.
    nodes: Vec<Node>,
    workspaces: Vec<Owned>,
    /// Whether a pattern is being run for its device launches.
    is_in_pattern: bool,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

fn with_recording<T>(change: impl FnOnce(&mut Recording) -> T) -> T {
    RECORDING
        .with_borrow_mut(|recording| change(recording.as_mut().expect("called while recording")))
}

pub(super) fn whole(
    space: &ExecSpace,
    launches: impl FnMut(&ExecSpace) -> Result<()>,
) -> Result<(Vec<Node>, Vec<Owned>)> {
    /// Ends the recording even if `launches` panics.
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            RECORDING.take();
        }
    }

    if RECORDING.with_borrow(Option::is_some) {
        return Err(Error::Recording(
            "a graph is being recorded on this thread already".to_owned(),
        ));
    }
    RECORDING.set(Some(Recording {
        space: space.clone(),
        nodes: Vec::new(),
        workspaces: Vec::new(),
        is_in_pattern: false,
    }));
    let (_end, lease) = (End, Arc::new(()));
    let nodes = repeatable(&space.lent(&lease), launches)?;
    Ok((nodes, with_recording(|recording| mem::take(&mut recording.workspaces))))
}

/// Records `launches` twice, and gives its nodes if they were the same.
fn repeatable(
    space: &ExecSpace,
    mut launches: impl FnMut(&ExecSpace) -> Result<()>,
) -> Result<Vec<Node>> {
    let mut pass = || {
        let outer = with_recording(|recording| mem::take(&mut recording.nodes));
        let outcome = launches(space);
        let nodes = with_recording(|recording| mem::replace(&mut recording.nodes, outer));
        outcome.map(|()| nodes)
    };
    let first = pass()?;
    let kept = with_recording(|recording| recording.workspaces.len());
    let second = pass()?;
    with_recording(|recording| recording.workspaces.truncate(kept));
    check_same(&first, &second).map(|()| first)
}

fn check_same(first: &[Node], second: &[Node]) -> Result<()> {
    let refuse = |what: String| {
        Err(Error::Recording(format!(
            "a graph cannot repeat what the host does between launches, and {what}"
        )))
    };
    if first.len() != second.len() || first.iter().zip(second).any(|(a, b)| a.label != b.label) {
        return refuse("the launches differ from one pass to the next; use `when` or `repeat_until` to decide on the device".to_owned());
    }
    for (a, b) in first.iter().zip(second) {
        let is_same = |(a, b): &(&Recorded, &Recorded)| {
            Arc::ptr_eq(&a.buffer, &b.buffer)
                || (a.buffer.recorded.is_none() && b.buffer.recorded.is_none())
        };
        if let Some((view, _)) = a.views.iter().zip(&b.views).find(|pair| !is_same(pair)) {
            let (kernel, view) = (a.label, view.buffer.label.as_str());
            return refuse(format!(
                "view `{view}` of `{kernel}` is swapped or replaced; record two steps that each write the other's input"
            ));
        }
        if a.words != b.words {
            return refuse(format!(
                "a number that `{}` captures changes; keep it in a view of rank 0",
                a.label
            ));
        }
        if let (Action::Loop(_, a), Action::Loop(_, b)) = (&a.action, &b.action) {
            check_same(a, b)?;
        }
    }
    Ok(())
}

/// `references` is how many times the node holds each view's memory.
fn add(
    label: &'static str,
    bindings: &Bindings<'_>,
    words: Vec<u64>,
    references: usize,
    action: Action,
) {
    let views = bindings
        .views()
        .map(|(buffer, binding)| Recorded::new(buffer, binding.access != Access::Read, references))
        .collect();
    with_recording(|recording| recording.nodes.push(Node { action, label, words, views }));
}

fn words_of(arguments: &Arguments) -> Vec<u64> {
    [&arguments.words[..], &arguments.key[..]].concat()
}

pub(crate) fn add_launch(bindings: &Bindings<'_>, launch: DeviceLaunch) {
    add(
        launch.header.site.label,
        bindings,
        words_of(&launch.arguments),
        1,
        Action::Device(Box::new(launch)),
    );
}

/// Adds an action that holds its own copy of `values`.
fn add_holding(
    space: &ExecSpace,
    label: &'static str,
    values: &impl Portable,
    action: Action,
) -> Result<()> {
    let (mut arguments, mut bindings) = (Arguments::new(), Bindings::new());
    values.visit(&mut arguments);
    values.visit(&mut bindings);
    drop(bindings.claim(space, label)?);
    add(label, &bindings, words_of(&arguments), 2, action);
    Ok(())
}

pub(super) fn add_loop(
    space: &ExecSpace,
    control: Control,
    body: impl FnMut(&ExecSpace) -> Result<()>,
) -> Result<()> {
    let body = repeatable(space, body)?;
    let steering = (control.limit, control.flag.as_ref().map(|(flag, _)| flag.0.share()));
    add_holding(space, "a loop", &steering, Action::Loop(control, body))
}

/// Zeroed memory that the graph keeps for its launches, ready on the queue that will run them.
pub(crate) fn workspace(bytes: usize) -> Result<Allocation> {
    let space = with_recording(|recording| recording.space.clone());
    let device = space.engines().0.expect("only a device's launches need it");
    let workspace = Owned::zeroed(&device.device, bytes)?;
    let allocation = workspace.allocation;
    with_recording(|recording| recording.workspaces.push(workspace));
    Ok(allocation)
}

impl ExecSpace {
    pub(crate) fn is_recording(&self) -> bool {
        RECORDING.with_borrow(|recording| {
            recording.as_ref().is_some_and(|recording| recording.space.is_sibling(self))
        })
    }

    pub(crate) fn refuse_in_recording(&self, action: impl FnOnce() -> String) -> Result<()> {
        if self.is_recording() {
            Err(Error::Recording(format!("a graph that is being recorded cannot {}", action())))
        } else {
            Ok(())
        }
    }

    /// Another thread's launch on a recording's handle would run at once, and be missing from the graph.
    fn refuse_if_lent(&self, label: &str) -> Result<()> {
        if self.is_lent() {
            return Err(Error::Recording(format!(
                "`{label}` is launched into a graph that another thread is recording; launch it from that thread"
            )));
        }
        Ok(())
    }

    /// Runs a pattern, or records it: for a device as the launches that it makes, and for the CPU
    /// whole, with its own copy of `captures`.
    pub(crate) fn submit<C: Portable>(
        &self,
        label: &'static str,
        captures: &C,
        run: impl Fn(&Self, &C) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        if !self.is_recording() {
            self.refuse_if_lent(label)?;
            return run(self, captures);
        }
        if with_recording(|recording| mem::replace(&mut recording.is_in_pattern, true)) {
            return run(self, captures);
        }
        let outcome = if self.engines().0.is_some() { run(self, captures) } else { Ok(()) };
        with_recording(|recording| recording.is_in_pattern = false);
        outcome?;
        if self.device().is_none() {
            let own = captures.share();
            add_holding(
                self,
                label,
                captures,
                Action::Host(Box::new(move |space| run(space, &own))),
            )?;
        }
        Ok(())
    }
}
