//! What the program says about the machine and about itself.

use std::io::Write;

use crate::GpuInfo;
use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;
use indicatif::HumanBytes;

use super::arguments::Arguments;
use super::engine::capped_engine;

pub(super) fn write(out: &mut impl Write) -> Result<()> {
    let engine = capped_engine()?.build()?;
    writeln!(out, "lanework {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "cpu: {}, {} threads", engine.simd(), engine.threads())?;
    match GpuInfo::list() {
        Err(why) => writeln!(out, "cuda: {why}")?,
        Ok(gpus) => {
            for GpuInfo { number, name, memory, capability: (major, minor), obstacle, .. } in gpus {
                let obstacle =
                    obstacle.map_or(String::new(), |why| format!("; cannot be used: {why}"));
                let memory = HumanBytes(memory);
                writeln!(
                    out,
                    "cuda:{number}: {name}, {memory}, compute capability {major}.{minor}{obstacle}"
                )?;
            }
        }
    }
    Ok(())
}

/// One page for the program, with the flags of each command that has any.
pub(super) fn write_manual(out: &mut impl Write) -> Result<()> {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    Man::new(program.clone()).render(out)?;
    for command in program.get_subcommands().filter(|command| command.get_opts().next().is_some()) {
        writeln!(out, ".SH \"LANEWORK {}\"", command.get_name().to_uppercase())?;
        let (page, mut sections) = (Man::new(command.clone()), Vec::new());
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        write!(out, "{}", String::from_utf8(sections)?.replace("\n.SH ", "\n.SS "))?;
    }
    Ok(())
}
