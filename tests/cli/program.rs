use crate::Sandbox;

#[test]
fn cuda_works_or_says_why_not() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("LANEWORK_DEVICE=cuda lanework find -c ab -s abab --no-header --stats");
    if std::env::var_os("LANEWORK_REQUIRE_CUDA").is_some() || ran.code == Some(0) {
        assert!(
            ran.out == "ab→2\n" && ran.err.contains("cuda:0") && !ran.err.contains("cpu"),
            "{ran:?}"
        );
    }
    sandbox.fails(
        "CUDA_VISIBLE_DEVICES= lanework count -s a --device cuda",
        "no usable GPU: the NVIDIA driver",
    );
    sandbox.fails("lanework count -s a --device cuda:99", "no usable GPU");
    sandbox.fails("lanework count -s a --device tpu", "auto, cpu, cuda or cuda:N");
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn auto_leaves_the_driver_alone_for_small_work() {
    let loaded = |device| {
        Sandbox::new().run(&format!("LD_DEBUG=libs lanework count -s a --device {device}")).err
    };
    assert!(loaded("cuda").contains("libcuda.so"));
    assert!(!loaded("auto").contains("libcuda.so"));
}

#[test]
fn the_environment_caps_the_vector_level() {
    let sandbox = Sandbox::new();
    let least = if cfg!(target_arch = "aarch64") { "neon" } else { "scalar" };
    let capped = |arguments| sandbox.run(&format!("LANEWORK_SIMD=scalar lanework {arguments}"));
    assert!(capped("info").out.contains(&format!("cpu: {least}")));
    assert!(capped("count -s a --stats").err.contains(&format!("cpu ({least})")));
    sandbox
        .fails("LANEWORK_SIMD=mmx lanework count -s a", "LANEWORK_SIMD: the vector level must be");
}

#[test]
fn stats_name_every_stage() {
    let ran = Sandbox::new().run("lanework count -s a --stats");
    for name in
        ["device", "algorithm", "reading", "transfer", "kernel", "writing", "throughput", "limit"]
    {
        assert!(ran.err.lines().any(|line| line.starts_with(name)), "{name} in {}", ran.err);
    }
}

#[test]
fn completions_and_the_manual_know_the_flags() {
    for command in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text = Sandbox::new().run(&format!("lanework {command}")).out.replace('\\', "");
        assert!(text.contains("no-overlap") && text.contains("per-record"), "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_toolkits_stub_does_not_hide_the_driver() {
    let library = |name, code| {
        format!("echo 'int cuInit(unsigned f) {{ return {code}; }}' | cc -shared -x c - -o {name}")
    };
    let sandbox = Sandbox::new();
    if sandbox.run(&library("libcuda.so", 34)).code != Some(0) {
        return crate::skip("the stand-in drivers: cc does not work");
    }
    let count = "LD_LIBRARY_PATH=. lanework count -s a --device cuda";
    sandbox.fails(
        &format!("{}; {count}", library("libcuda.so.1", 100)),
        "the NVIDIA driver finds no GPU",
    );
    sandbox.fails(
        &format!("{}; {count}", library("libcuda.so.1", 3)),
        "error 3 while starting the driver\n",
    );
}
