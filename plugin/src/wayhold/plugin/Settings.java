package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;

/**
 * What {@code wayhold.properties} says, or the environment in its place.
 *
 * @param folder the plugin's data folder
 * @param gateway null if the plugin runs a gateway of its own
 * @param console where that gateway serves its console, or null for loopback
 * @param address where clients reach this server, as it was typed, or empty
 */
record Settings(Path folder, Address gateway, String name, String console, String address) {
    private static final Map<String, String> VARIABLES = Map.of("gateway", "WAYHOLD_GATEWAY",
        "token", "WAYHOLD_PLUGIN_TOKEN", "name", "WAYHOLD_SERVER_NAME", "console", "WAYHOLD_CONSOLE",
        "address", "WAYHOLD_SERVER_ADDRESS");
    private static final String LAST_GATEWAY = "last-gateway.txt";
    private static final String TEMPLATE = """
        # With nothing set, Wayhold keeps this server's players and their history in the server's own folder.
        # To set something, take the # from the start of its line, and restart the server.

        # Opens the web console on this TCP port, which your host must have allotted to you.
        #console=25570

        # To share players with other servers: the line that `wayhold gateway` prints.
        #gateway=https://TOKEN@HOST:5580#sha256=PIN

        # This server's name in history and in `wayhold servers`. Give each server its own.
        #name=stock

        # Where players' clients reach this server, so that other servers can send players here.
        #address=play.example.com:5520
        """;

    static Settings read(Path folder) throws IOException {
        Path file = folder.resolve("wayhold.properties");
        if (Files.notExists(file)) {
            writeSecret(file, TEMPLATE);
        }
        Map<String, String> values = valuesIn(file);
        VARIABLES.forEach((key, variable) -> put(values, key, System.getenv().getOrDefault(variable, "")));

        String console = values.get("console");
        if (console != null && !isPort(console.substring(console.lastIndexOf(':') + 1))) {
            throw problem(file, "console", "is not valid: it is a port, such as 25570");
        }
        if (console != null && values.containsKey("gateway")) {
            throw problem(file, "console", "is for the plugin's own gateway, and `gateway` names another");
        }
        if (console != null && !console.contains(":")) {
            console = "0.0.0.0:" + console;
        }
        Address gateway = gatewayIn(values, file);
        if (gateway == null && Files.exists(folder.resolve(LAST_GATEWAY))) {
            // An upload that fails leaves an empty file, and the players would split off from the other servers'.
            throw problem(file, "gateway", "is missing, though this server has had one "
                + "(for a gateway of the plugin's own, delete " + LAST_GATEWAY + ")");
        }
        String name = values.getOrDefault("name", "stock");
        return new Settings(folder, gateway, name, console, values.getOrDefault("address", ""));
    }

    /** Notes whether the players are kept away from this server's folder. The {@code wayhold} command looks too. */
    void remember(boolean storageIsElsewhere) throws IOException {
        if (gateway != null && storageIsElsewhere) {
            Files.writeString(folder.resolve(LAST_GATEWAY), gateway + "\n");
        } else {
            Files.deleteIfExists(folder.resolve(LAST_GATEWAY));
        }
    }

    /** Writes a file that only its owner can read. */
    static void writeSecret(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.write(file, new byte[0]);
        if (file.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        }
        Files.writeString(file, text);
    }

    private static Address gatewayIn(Map<String, String> values, Path file) throws IOException {
        String token = values.get("token");
        if (!values.containsKey("gateway")) {
            if (token != null) {
                throw problem(file, "gateway", "is missing, though there is a token");
            }
            return null;
        }
        Address address = Address.parse(values.get("gateway"));
        if (address == null) {
            throw problem(file, "gateway", "is not valid: copy the whole line that `wayhold gateway` prints");
        }
        if (token != null && !token.matches("[!-~]+")) {
            throw problem(file, "token", "is not valid");
        }
        if (token == null && address.token() == null) {
            throw problem(file, "token", "is missing (for a gateway of the plugin's own, delete `gateway`)");
        }
        return token == null ? address : address.withToken(token);
    }

    /** A mistyped key is an error. Passing over it would put a server of a network back on its own files. */
    private static Map<String, String> valuesIn(Path file) throws IOException {
        // Windows editors save UTF-16, or start UTF-8 with a byte order mark.
        byte[] bytes = Files.readAllBytes(file);
        boolean wide = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
        List<String> lines = new String(bytes, wide ? UTF_16 : UTF_8).replace("\uFEFF", "").lines().toList();
        Map<String, String> values = new HashMap<>();
        for (int index = 0; index < lines.size(); index++) {
            Properties line = new Properties();
            line.load(new StringReader(lines.get(index)));
            for (String typed : line.stringPropertyNames()) {
                String key = typed.toLowerCase(Locale.ROOT);
                if (!VARIABLES.containsKey(key)) {
                    // The line itself may hold the token.
                    throw new IOException(file + ": line " + (index + 1)
                        + " sets none of gateway, token, name, address and console");
                }
                put(values, key, line.getProperty(typed));
            }
        }
        return values;
    }

    private static boolean isPort(String text) {
        return text.matches("[1-9]\\d{0,4}") && Integer.parseInt(text) <= Address.HIGHEST_PORT;
    }

    private static void put(Map<String, String> values, String key, String typed) {
        String value = typed.strip().replaceAll("^([\"'])(.*)\\1$", "$2");
        if (!value.isEmpty()) {
            values.put(key, value);
        }
    }

    private static IOException problem(Path file, String key, String problem) {
        return new IOException("`" + key + "` " + problem + "; set it in " + file + ", or as " + VARIABLES.get(key));
    }
}
