//! NVIDIA's run-time compiler, which makes PTX without a GPU or a CUDA toolkit.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use libloading::Library;

/// The oldest release of CUDA 12, so that its PTX loads on drivers from version 525.
const VERSION: &str = "12.0.140";

type Program = *mut c_void;
type Strings = *const *const c_char;

pub struct Nvrtc {
    library: Library,
    _builtins: Library,
}

impl Nvrtc {
    /// Loads the compiler, which pip first installs under `target/` if it is not there.
    pub fn load() -> Result<Self> {
        let home = Path::new("target").join(format!("nvrtc-{VERSION}"));
        let libraries = home.join("nvidia/cuda_nvrtc/lib");
        if !libraries.exists() {
            let package = format!("nvidia-cuda-nvrtc-cu12=={VERSION}");
            let install = ["-m", "pip", "install", "--quiet", "--no-deps", &package, "--target"];
            crate::output(Command::new("python3").args(install).arg(&home))?;
        }
        // SAFETY: these libraries have no initialisers with preconditions. The compiler asks for
        // its built-ins by name, and finds them already loaded.
        unsafe {
            let _builtins = Library::new(libraries.join("libnvrtc-builtins.so.12.0"))?;
            Ok(Self { library: Library::new(libraries.join("libnvrtc.so.12"))?, _builtins })
        }
    }

    /// Compiles a file to PTX, and treats warnings as errors.
    pub fn compile(&self, path: &Path, options: &[String]) -> Result<String> {
        let source = CString::new(std::fs::read(path)?)?;
        let name = CString::new(path.display().to_string())?;
        let options: Vec<CString> =
            options.iter().map(|option| CString::new(&**option)).collect::<Result<_, _>>()?;
        let options: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();

        type Text = *const c_char;
        type Create =
            unsafe extern "C" fn(*mut Program, Text, Text, c_int, Strings, Strings) -> c_int;
        type Compile = unsafe extern "C" fn(Program, c_int, Strings) -> c_int;
        let (mut program, none) = (std::ptr::null_mut(), std::ptr::null());
        // SAFETY: the types are those of nvrtc.h, and every string outlives the calls.
        let status = unsafe {
            let create = self.library.get::<Create>("nvrtcCreateProgram")?;
            let created = create(&mut program, source.as_ptr(), name.as_ptr(), 0, none, none);
            ensure!(created == 0, "NVRTC cannot take {}", path.display());
            let compile = self.library.get::<Compile>("nvrtcCompileProgram")?;
            compile(program, options.len() as c_int, options.as_ptr())
        };
        let log = self.text(program, "nvrtcGetProgramLog")?;
        ensure!(status == 0 && log.trim().is_empty(), "{log}");
        // These comments count the calls of all the modules so far, whose order is the folder's.
        let uncounted =
            |line: &str| line.split(" // callseq").next().unwrap_or(line).to_owned() + "\n";
        Ok(self.text(program, "nvrtcGetPTX")?.lines().map(uncounted).collect())
    }

    /// Calls one of the compiler's getters of text, and first the one for its size.
    fn text(&self, program: Program, getter: &str) -> Result<String> {
        type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
        type Get = unsafe extern "C" fn(Program, *mut u8) -> c_int;
        let mut size = 0;
        // SAFETY: the types are those of nvrtc.h, and the buffer has the size that it asks for.
        let bytes = unsafe {
            self.library.get::<Size>(format!("{getter}Size"))?(program, &mut size);
            let mut bytes = vec![0; size];
            self.library.get::<Get>(getter)?(program, bytes.as_mut_ptr());
            bytes
        };
        Ok(CStr::from_bytes_until_nul(&bytes)?.to_str()?.to_owned())
    }
}
