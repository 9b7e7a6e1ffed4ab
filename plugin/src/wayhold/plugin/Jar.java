package wayhold.plugin;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.Locale;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The plugin's own jar. */
final class Jar {
    private Jar() {}

    /** The game closes a plugin's class loader when it unloads it, and the last saves come after that. */
    static void loadEveryClass() throws IOException, ClassNotFoundException {
        try (ZipFile jar = open()) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().endsWith(".class")) {
                    String name = entry.getName().replace(".class", "").replace('/', '.');
                    try {
                        Class.forName(name, false, Jar.class.getClassLoader());
                    } catch (LinkageError extendsAClassThatThisBuildLacks) {
                        // That is an ability's class, and the ability is turned off when it is tried.
                    }
                }
            }
        }
    }

    /** Puts this machine's {@code wayhold} program into {@code folder}, unless it is there already. */
    static Path unpackProgram(Path folder) throws IOException {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
        String platform = system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
        Path program = folder.resolve(system.equals("windows") ? "wayhold.exe" : "wayhold").toAbsolutePath();
        try (ZipFile jar = open()) {
            ZipEntry entry = jar.getEntry("bin/" + platform);
            if (entry == null) {
                throw new IOException("this jar has no gateway for " + platform + "; build one on this machine with "
                    + "plugin/build.sh, or run `wayhold gateway` and put its line into wayhold.properties");
            }
            if (Files.notExists(program) || checksumOf(program) != entry.getCrc()) {
                Path draft = folder.resolve("wayhold.tmp");
                try (InputStream packed = jar.getInputStream(entry)) {
                    Files.copy(packed, draft, StandardCopyOption.REPLACE_EXISTING);
                }
                Files.move(draft, program, StandardCopyOption.ATOMIC_MOVE);
            }
        }
        // An upload by FTP or a restored backup loses this. If it cannot be set, starting the program says so.
        program.toFile().setExecutable(true);
        return program;
    }

    private static long checksumOf(Path file) throws IOException {
        CRC32 checksum = new CRC32();
        checksum.update(Files.readAllBytes(file));
        return checksum.getValue();
    }

    static ZipFile open() throws IOException {
        try {
            return new ZipFile(Path.of(Jar.class.getProtectionDomain().getCodeSource().getLocation().toURI()).toFile());
        } catch (URISyntaxException cause) {
            throw new IOException("the plugin cannot find its own jar", cause);
        }
    }
}
