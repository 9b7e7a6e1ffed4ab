//! When servers crash, freeze, stop and lose their database.

use fastrand::Rng;

use super::host::Host;
use super::weather::{CABLES, Mishap};
use super::{LEASE, World};
use crate::workload::Fact;

pub(super) struct Schedule {
    rng: Rng,
    /// On average. Some seeds are quiet, so that much gets done between faults, and some pile them up.
    steps_between_faults: u32,
}

impl Schedule {
    pub fn new(mut rng: Rng) -> Self {
        Self { steps_between_faults: rng.u32(30..150), rng }
    }

    /// Called once a step.
    pub fn strike(&mut self, hosts: &mut [Host], world: &World) {
        let rng = &mut self.rng;
        if rng.u32(..self.steps_between_faults) > 0 {
            return;
        }
        let server = rng.usize(..hosts.len());
        let time = LEASE / 100 * rng.u32(1..200);
        let mishap = rng.choice(Mishap::ALL).expect("there are some");
        let what = match rng.u32(..10) {
            0..2 => {
                hosts[server].crash(time / 2);
                "crash"
            }
            2..5 => {
                hosts[server].freeze(time);
                if time > LEASE { "pause past the lease" } else { "pause within the lease" }
            }
            5 => {
                hosts[server].stop();
                "orderly restart"
            }
            6..9 => {
                world.weather.partition(server, mishap, time);
                "one server cut off"
            }
            _ => {
                (0..CABLES).for_each(|cable| world.weather.partition(cable, mishap, time));
                "everybody cut off"
            }
        };
        world.journal.note(Fact::Fault(what.to_owned()));
    }
}
