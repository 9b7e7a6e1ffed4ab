//! Runs the long forms of the fault tests, and is the server that they start.

use clap::Parser;
use wayhold_faults::simulation;

#[derive(Parser)]
enum Command {
    /// Simulates many seeds, and names the first that fails
    Simulate {
        /// How many
        #[arg(default_value_t = 10_000)]
        seeds: u64,
        /// The first
        #[arg(long, default_value_t = 0)]
        from: u64,
    },
    /// Simulates one seed, and prints all that happened
    Replay { seed: u64 },
    #[cfg(unix)]
    #[command(flatten)]
    Real(real::Command),
}

fn main() -> anyhow::Result<()> {
    let filter = tracing_subscriber::EnvFilter::try_from_default_env().unwrap_or_else(|_| "off".into());
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    match Command::parse() {
        Command::Simulate { seeds, from } => {
            print!("{seeds} seeds pass\n{}", simulation::simulate_all(from..from + seeds)?)
        }
        Command::Replay { seed } => {
            let simulated = simulation::simulate(seed);
            for (time, fact) in simulated.journal.iter() {
                println!("{time:>9} {fact:?}");
            }
            print!("{}", simulated.verdict?);
        }
        #[cfg(unix)]
        Command::Real(command) => command.run()?,
    }
    Ok(())
}

#[cfg(unix)]
mod real {
    use std::sync::Arc;
    use std::time::Duration;

    use wayhold_faults::processes::{self, Database, Goal, Setup};

    #[derive(clap::Subcommand)]
    pub enum Command {
        /// Runs the workload on real processes, and kills and pauses servers and database nodes
        Storm {
            /// What to run on
            database: Setup,
            #[command(flatten)]
            goal: Goal,
        },
        /// Runs it on two stock servers behind a gateway and one Rust server, and kills and pauses all four
        Stock {
            #[command(flatten)]
            goal: Goal,
        },
        /// Times hand-overs over QUIC, and measures what a player costs
        HandOver {
            /// What to run on
            #[arg(default_value = "postgres")]
            database: Setup,
            /// How many are online
            #[arg(long, default_value_t = 200)]
            players: u64,
            /// How long they only walk, and then how long they also change server
            #[arg(long, default_value_t = 25)]
            seconds: u64,
        },
        #[command(hide = true)]
        Serve { server: usize, run: u32, lease_ms: u64 },
    }

    impl Command {
        #[tokio::main]
        pub async fn run(self) -> anyhow::Result<()> {
            let program = std::env::current_exe()?;
            match self {
                Self::Storm { database, goal } => {
                    let tally = processes::storm(&program, Arc::new(Database::start(database)), goal).await?;
                    print!("Nothing was lost or doubled.\n{tally}");
                }
                Self::Stock { goal } => {
                    print!("Nothing was lost or doubled.\n{}", wayhold_faults::stock::storm(&program, goal).await?);
                }
                Self::HandOver { database, players, seconds } => {
                    let time = Duration::from_secs(seconds);
                    print!("{}", processes::measure(&program, &Database::start(database), players, time).await?);
                }
                Self::Serve { server, run, lease_ms } => {
                    let location = std::env::var("WAYHOLD_STORAGE")?.parse()?;
                    processes::serve(location, server, run, Duration::from_millis(lease_ms)).await?;
                }
            }
            Ok(())
        }
    }
}
