//! What a command works with: the opened folder, and the way its answer is printed.

use std::io;
use std::process::ExitCode;

use anyhow::bail;
use wayhold_operator::{Access, Delivery, Operator, OperatorError};

use crate::options::{Changing, Global};
use crate::terminal;

/// How a command ends.
pub type Ended = anyhow::Result<ExitCode>;

/// What a command works with.
pub struct Context<'a> {
    pub global: &'a Global,
    pub operator: Operator,
}

impl Global {
    pub async fn reading(&self, command: impl AsyncFnOnce(&Context<'_>) -> Ended) -> Ended {
        self.with(Access::Read, command).await
    }

    pub async fn changing(&self, how: &Changing, command: impl AsyncFnOnce(&Context<'_>) -> Ended) -> Ended {
        self.with(how.access(), command).await
    }

    /// Opens the folder for `command`, and closes it however that ends.
    pub async fn with(&self, access: Access, command: impl AsyncFnOnce(&Context<'_>) -> Ended) -> Ended {
        let operator = match Operator::open(&self.dir, self.storage()?, access).await {
            Err(error @ OperatorError::NoServer(_)) => bail!("{error}; name one with --dir"),
            opened => opened?,
        };
        let user = ["SUDO_USER", "USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        let context = Context { global: self, operator: operator.by(user.as_deref().unwrap_or("operator")) };
        let ended = command(&context).await;
        let closed = context.operator.close().await;
        ended.and_then(|code| Ok(closed.map(|()| code)?))
    }
}

impl Context<'_> {
    /// Prints `value` for scripts, or runs `for_people`.
    pub fn print(
        &self,
        value: &(impl serde::Serialize + ?Sized),
        for_people: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        if self.global.json { terminal::json(value) } else { for_people() }
    }

    /// Runs `request`. Where a stock server stands in its way, asks `question`, and on a yes runs it again.
    pub async fn guarded<T>(
        &self,
        question: &str,
        delivery: Delivery,
        request: impl AsyncFn(&Delivery) -> Result<T, OperatorError>,
    ) -> anyhow::Result<T> {
        let delivery = Delivery { assume_offline: self.global.yes, ..delivery };
        let obstacle = match request(&delivery).await {
            Err(obstacle @ OperatorError::StockServer { .. }) => obstacle,
            other => return Ok(other?),
        };
        match terminal::ask(format_args!("A stock server seems to be running on this folder. {question}"))? {
            Some(true) => Ok(request(&Delivery { assume_offline: true, ..delivery }).await?),
            Some(false) => Err(obstacle.into()),
            None => bail!("{obstacle}. {question} If so, add --yes"),
        }
    }
}

/// 1 if anything was passed over or went wrong.
pub fn exit_code(all_went_well: bool) -> Ended {
    Ok(if all_went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
