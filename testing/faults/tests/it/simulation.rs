use wayhold_faults::simulation::{simulate, simulate_all};

#[test]
fn every_promise_holds_under_two_hundred_seeds() {
    let tally = simulate_all(0..200).unwrap_or_else(|failure| panic!("{failure}"));
    for needed in
        ["hand-overs", "trades", "gifts", "stale saves refused", "fault: crash", "fault: pause past the lease"]
    {
        assert!(tally.of(needed) >= 30, "too few of {needed} to mean anything:\n{tally}");
    }
}

#[test]
fn a_seed_replays_identically() {
    for seed in 0..8 {
        let (first, again) = (simulate(seed), std::thread::spawn(move || simulate(seed)).join().unwrap());
        assert_eq!(first.journal, again.journal, "seed {seed}");
        assert_eq!(first.verdict.ok(), again.verdict.ok(), "seed {seed}");
    }
    assert_ne!(simulate(0).journal, simulate(1).journal);
}
