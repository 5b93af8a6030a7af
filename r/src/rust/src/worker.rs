//! Runs the engine on threads of its own, while R's thread watches for an interrupt.

use std::{
    ops::ControlFlow,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use fabmix::{Learner, screen::printable};
use rayon::ThreadPoolBuilder;
use savvy::{FunctionArgs, FunctionSexp};

use crate::{
    request::{Answer, Failure, Request},
    value::Value,
};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// If `poll` does not return, as on an interrupt, the fit stops at the end of a pass. R goes on with its jump only when
/// the threads are done and all is freed.
pub fn run(arguments: Value, poll: &FunctionSexp, work: fn(&Request) -> Answer) -> savvy::Result<Answer> {
    // savvy's hook prints through R, which the engine's threads must not. It puts the former one back afterwards.
    panic::set_hook(Box::new(|_| ()));
    // Every call has its own threads. Those of a global pool would not survive a fork, as in `mclapply`.
    let pool = ThreadPoolBuilder::new().num_threads(arguments["threads"].count().unwrap_or(0)).build()?;
    let (stop, (sender, lines)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let mut learner = Learner::new().progress({
        let stop = stop.clone();
        move |_| if stop.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if arguments["verbose"].is_true() {
        let sender = sender.clone();
        learner = learner.log(move |line| _ = sender.send(Some(printable(line).into_owned())));
    }
    let (request, mut answer) = (Request::new(arguments, learner), Ok(Value::Null));
    pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            answer = panic::catch_unwind(AssertUnwindSafe(|| work(&request))).unwrap_or_else(|cause| {
                let words =
                    cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
                Err(Failure(format!("fabmix has a fault: {}", words.unwrap_or("its cause is unknown"))))
            });
            _ = sender.send(None);
        });
        loop {
            let line = match lines.recv_timeout(POLL_INTERVAL) {
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return savvy::Result::Ok(()),
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => None,
            };
            call(poll, line).inspect_err(|_| stop.store(true, Relaxed))?;
        }
    })?;
    Ok(answer)
}

fn call(poll: &FunctionSexp, line: Option<String>) -> savvy::Result<()> {
    let mut arguments = FunctionArgs::new();
    line.into_iter().try_for_each(|line| arguments.add("line", line))?;
    poll.call(arguments).map(drop)
}
