//! `init`.

use serde_json::json;

use super::args::Init;
use super::{Context, Exit};
use crate::finding::{count, printable};
use crate::input::project::{Commands, FILE_NAME};
use crate::sys::{Result, bail, files};

pub(super) fn init(args: &Init, Context { console, .. }: &Context) -> Result<Exit> {
    let (path, mut commands) = (args.root.join(FILE_NAME), Commands::default());
    if path.exists() && !args.force {
        bail!("{} exists; --force replaces it", path.display());
    }
    args.logs.iter().try_for_each(|log| commands.read(log, &args.root))?;
    let (text, builds) = commands.manifest(&args.root);
    commands.skipped.iter().for_each(|why| console.warn(format_args!("left out: {}", printable(why))));
    if builds == 0 {
        bail!("found no command that runs dxc with -T on a shader under {}", args.root.display());
    }
    files::replace(&path, text)?;
    console.say(format_args!("Wrote {} for {}.", printable(path.display()), count(builds as u64, "shader")));
    console.document(|| json!({ "file": path.to_string_lossy(), "shaders": builds, "skipped": commands.skipped }));
    Ok(Exit::Clean)
}
