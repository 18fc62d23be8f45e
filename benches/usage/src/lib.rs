//! Running programs, and their processor time and peak memory.

use std::process::{Child, Command};
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// User and system time, with that of the processes that it waited for.
    pub seconds: f64,
    pub megabytes: f64,
}

/// The `fromset` binary: `FROMSET_BIN`, or else the one that was built beside the suites.
pub fn fromset() -> Command {
    let beside = || std::env::current_exe().expect("a program has a path").with_file_name("fromset").into();
    Command::new(std::env::var_os("FROMSET_BIN").unwrap_or_else(beside))
}

/// Waits for a child, which must succeed.
pub fn wait(child: Child) -> Usage {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers are to locals that outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) > 0);
        usage
    };
    assert_eq!(status, 0);
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Usage { seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime), megabytes: usage.ru_maxrss as f64 * unit / 1e6 }
}

/// How long this thread has run. Unlike the wall clock, it stands still while other work has the processor.
pub fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local that outlives the call.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
