//! DXC's spellings of options.

use wavecheck_hlsl::{Options, Profile, Version};
use wavecheck_ir::Stage;

use crate::options;

fn parse(args: &[&str]) -> Result<(Options, Vec<String>), String> {
    Options::parse(&args.iter().map(|&word| word.into()).collect::<Vec<_>>()).map_err(|error| error.to_string())
}

#[test]
fn spellings_agree() {
    let spaced = options("-T ps_6_2 -E shade -D A=2 -D B -I inc -HV 2018 -O1");
    assert_eq!(spaced, options("/Tps_6_2 /E shade -DA=2 /DB -Iinc /HV 2018 /O1"));
    assert_eq!(spaced.profile, Some(Profile { stage: Stage::Pixel, minor: 2 }));
    assert_eq!(spaced.defines, [("A".into(), "2".into()), ("B".into(), "1".into())]);
    assert_eq!((spaced.version, spaced.opt_level), (Version::V2018, 1));
}

#[test]
fn other_words_pass_through_in_order() {
    let others = ["/Data/a.hlsl", "--json", "/Test.hlsl", "-", "/tmp/b", "--seed", "-x"];
    let (options, rest) = parse(&[&others[..3], &["-Zi", "-T", "cs_6_0"], &others[3..]].concat()).unwrap();
    assert_eq!(rest, others);
    assert!(options.has("Zi") && options.profile.is_some());
}

#[test]
fn options_survive_being_written_out() {
    for args in [
        "",
        "-O0",
        "-T lib_6_3",
        "-T hs_6_1",
        "-T ms_6_9 -E m -HV 202x -enable-16bit-types -Gis -Zpr -Od -Fo out -denorm ftz -validator-version 1.7 -DA= -I a",
        "-spirv -fspv-target-env=vulkan1.3 -fvk-t-shift 10 all -fvk-use-dx-layout -Wno-conversion -WX -res_may_alias",
    ] {
        assert_eq!(Options::parse(&options(args).to_args()), Ok((options(args), Vec::new())), "{args}");
    }
}

#[test]
fn wrong_values_are_named() {
    for (args, message) in [
        (&["-T"][..], "option -T: needs a value"),
        (&["-T", "rootsig_1_1"], "root signature targets are not supported"),
        (&["-T", "cs_6_10"], "shader model 6.10 is not supported"),
        (&["-HV", "2020"], "not one of 2016"),
        (&["-fvk-b-shift", "x", "0"], "`x` is not a number"),
    ] {
        let error = parse(args).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}
