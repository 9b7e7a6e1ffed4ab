package wayhold.plugin;

import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How to reach a gateway, as it prints it: {@code https://TOKEN@HOST:PORT#sha256=PIN}.
 *
 * <p>Only the host is required. The token and the pin are null if they are not given.
 */
record Address(String scheme, String token, String host, String rest, String pin) {
    private static final Pattern SHAPE = Pattern.compile(
        "(?:(?<scheme>https?)://)?(?:(?<token>[\\w.-]+)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])"
            + "(?<rest>(?::(?<port>\\d{1,5}))?(?:/[\\w.~-]+)*)/*(?:#sha256=(?<pin>\\p{XDigit}{64}))?",
        Pattern.CASE_INSENSITIVE);
    private static final Pattern LOOPBACK = Pattern.compile("localhost|127(\\.\\d+){3}|\\[::1]");
    static final int HIGHEST_PORT = 65535;

    /** Null if the text is no address. Without a scheme it is what the gateway speaks by default at that host. */
    static Address parse(String text) {
        Matcher parts = SHAPE.matcher(text);
        if (!parts.matches() || (parts.group("port") != null && Integer.parseInt(parts.group("port")) > HIGHEST_PORT)) {
            return null;
        }
        String host = parts.group("host").toLowerCase(Locale.ROOT);
        String pin = parts.group("pin");
        String scheme = parts.group("scheme");
        if (scheme == null) {
            scheme = pin == null && LOOPBACK.matcher(host).matches() ? "http" : "https";
        }
        scheme = scheme.toLowerCase(Locale.ROOT);
        if (pin != null && scheme.equals("http")) {
            return null;
        }
        return new Address(scheme, parts.group("token"), host, parts.group("rest"), pin);
    }

    Address withToken(String other) {
        return new Address(scheme, other, host, rest, pin);
    }

    boolean showsTokenToOthers() {
        return scheme.equals("http") && !LOOPBACK.matcher(host).matches();
    }

    /** Java's HTTP client takes no host with an underscore, as Docker names them, so that is looked up here. */
    URI uri(String path) throws IOException {
        String name = host;
        if (URI.create(toString()).getHost() == null) {
            name = InetAddress.getByName(host).getHostAddress();
            name = name.contains(":") ? "[" + name + "]" : name;
        }
        return URI.create(scheme + "://" + name + rest + path);
    }

    /** Without the token. */
    @Override
    public String toString() {
        return scheme + "://" + host + rest;
    }
}
