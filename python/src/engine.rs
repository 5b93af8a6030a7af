//! Runs the engine without the GIL, while the calling thread watches for Ctrl-C.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError, Sender},
    },
    time::Duration,
};

use fabmix::{Error, Learner};
use pyo3::{
    exceptions::{PyOSError, PyRuntimeError, PyValueError},
    prelude::*,
};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::wording::in_python;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Turns the engine's errors into Python's, with options spelled as Python spells them.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for fabmix::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            // Given its number, OSError becomes FileNotFoundError and the like.
            Error::Io { path, source, .. } => {
                PyOSError::new_err((source.raw_os_error(), source.kind().to_string(), path.into_os_string()))
            }
            _ => PyValueError::new_err(error.message().worded(in_python)),
        })
    }
}

/// Every call has its own threads. Those of a global pool would not survive a fork.
fn pool(threads: Option<usize>) -> PyResult<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// Does work that is over too soon to be worth interrupting.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce() -> fabmix::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(threads)?;
    py.detach(|| pool.install(work)).or_raise()
}

type Errand = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// The thread that Python called from, as the engine's threads see it.
pub struct Caller(Sender<Errand>);

impl Caller {
    /// Runs Python code on that thread, where Ctrl-C can reach it. If it raises, the fit ends with
    /// that exception.
    pub fn call<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> fabmix::Result<T> {
        let (reply, replies) = mpsc::channel();
        let errand = move |py: Python<'_>| code(py).map(|value| _ = reply.send(value));
        self.0.send(Box::new(errand)).map_err(|_| Error::Cancelled)?;
        replies.recv().map_err(|_| Error::Cancelled)
    }
}

/// Does `work` with a learner that stops at the end of a pass once Python has an exception to raise.
pub fn learn<T: Send>(
    py: Python<'_>,
    learner: Learner,
    threads: Option<usize>,
    work: impl FnOnce(&Learner, &Caller) -> fabmix::Result<T> + Send,
) -> PyResult<T> {
    let (pool, stop) = (pool(threads)?, Arc::new(AtomicBool::new(false)));
    let learner = learner.progress({
        let stop = stop.clone();
        move |_| if stop.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let mut outcome = Err(Error::Cancelled);
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, errands) = mpsc::channel();
            // The channel closes when the work is done.
            scope.spawn(|_| outcome = work(&learner, &Caller(sender)));
            loop {
                let served = match errands.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(errand) => Python::attach(errand),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()),
                    Err(RecvTimeoutError::Disconnected) => return PyResult::Ok(()),
                };
                served.inspect_err(|_| stop.store(true, Relaxed))?;
            }
        })
    })?;
    outcome.or_raise()
}
