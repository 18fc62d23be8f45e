//! What a generated step keeps on its stack beside the run.

/// What the host's guards said in the trial of a step, so that the real run need not ask again.
///
/// Effects cannot be taken back, and there is no room to hold them without an allocator. So a step that might yet be
/// refused after an effect first runs without its effects.
#[derive(Debug, Default)]
pub struct Answers {
    bits: [u64; 16],
    recorded: usize,
    next: usize,
}

impl Answers {
    /// The next answer, if the trial has it. Past 1,024 the host is asked again.
    #[inline]
    pub fn recall(&mut self) -> Option<bool> {
        (self.next < self.recorded).then(|| {
            self.next += 1;
            self.bits[(self.next - 1) / 64] >> ((self.next - 1) % 64) & 1 == 1
        })
    }

    /// Keeps an answer, and gives it back.
    #[inline]
    pub fn record(&mut self, answer: bool) -> bool {
        if let Some(word) = self.bits.get_mut(self.recorded / 64) {
            *word |= u64::from(answer) << (self.recorded % 64);
            self.recorded += 1;
            self.next = self.recorded;
        }
        answer
    }

    /// Goes back to the first answer.
    #[inline]
    pub const fn rewind(&mut self) {
        self.next = 0;
    }
}

/// The payloads of the raised events, in step with the run's own queue, which ends the run when it is full.
#[derive(Debug)]
pub struct Queue<T, const N: usize> {
    items: [Option<T>; N],
    pushed: usize,
    popped: usize,
}

impl<T, const N: usize> Default for Queue<T, N> {
    #[inline]
    fn default() -> Self {
        Self { items: [const { None }; N], pushed: 0, popped: 0 }
    }
}

impl<T, const N: usize> Queue<T, N> {
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items[self.pushed % N] = Some(item);
        self.pushed += 1;
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.popped += 1;
        self.items[(self.popped - 1) % N].take()
    }
}
