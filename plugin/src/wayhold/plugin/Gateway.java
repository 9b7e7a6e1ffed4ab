package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Speaks HTTP to the gateway. Every call blocks, and every request may be repeated. */
final class Gateway {
    static final int INVALID = 400, UNAUTHORIZED = 401, GONE = 410, TOO_LARGE = 413;
    static final int STILL_YOURS = 423, NEVER_STORED = 428;
    /** Above the time that the gateway gives its database. */
    static final Duration TIMEOUT = Duration.ofSeconds(15);
    static final byte[] NOTHING = {};

    private static final String PROTOCOL = "1";
    private static final Pattern MESSAGE = Pattern.compile("\"message\":\"(.*)\"");
    private static final long FIRST_PAUSE_MILLIS = 20, LONGEST_PAUSE_MILLIS = 500;

    /** Where the gateway is now. The plugin's own has another address after each restart. */
    interface Location {
        Address address() throws IOException;

        /** Called after each heartbeat that has failed. */
        default void lookAgain() {}
    }

    record Answer(HttpResponse<String> response) {
        String header(String name) {
            String value = response.headers().firstValue("Wayhold-" + name).orElse(null);
            return value == null ? null : URLDecoder.decode(value, UTF_8);
        }

        String text() {
            return response.body();
        }
    }

    /** An answer other than yes. If it is {@code settled}, asking again would change nothing. */
    static final class Refusal extends IOException {
        private static final long serialVersionUID = 1;
        final int status;
        final boolean settled;
        final transient Answer answer;

        Refusal(String message, boolean settled, Answer answer) {
            super(message);
            this.status = answer.response().statusCode();
            this.settled = settled;
            this.answer = answer;
        }
    }

    /** A request that has certainly not left. After any other failure, the gateway may have it. */
    static class Unsent extends IOException {
        private static final long serialVersionUID = 1;

        Unsent(String message) {
            super(message);
        }
    }

    /** Whatever answers at the gateway's address has a certificate that is not trusted. */
    static final class Untrusted extends Unsent {
        private static final long serialVersionUID = 1;

        Untrusted(Address address, Throwable cause) {
            super("the certificate of " + address + " is not trusted (" + cause.getMessage()
                + "); copy the whole line that `wayhold gateway` prints");
        }
    }

    private final ExecutorService exchanges = Executors.newCachedThreadPool(Lanes::daemon);
    final Location location;
    private final String server;
    private HttpClient client;
    private String pin;

    Gateway(Location location, String name) {
        this.location = location;
        server = URLEncoder.encode(name, UTF_8);
    }

    /** One attempt. {@code query} is empty, or begins with an ampersand. */
    Answer send(String method, String path, String query, byte[] body, Duration timeout) throws IOException {
        Address address;
        try {
            address = location.address();
        } catch (IOException notRunning) {
            throw new Unsent(notRunning.getMessage());
        }
        String target = "/gateway/v" + PROTOCOL + path + "?server=" + server + query;
        Answer answer = exchange(address, method, target, body, timeout);
        // Whatever else answers at that address, such as a proxy, neither confirms a save nor refuses it.
        boolean own = answer.header("Protocol") != null;
        int status = answer.response().statusCode();
        if (own && status == 200) {
            return answer;
        }
        Matcher said = MESSAGE.matcher(answer.text());
        String message = status == UNAUTHORIZED ? "the gateway does not accept this token"
            : said.find() ? said.group(1)
            : address + " answers with status " + status + ", and not as a Wayhold gateway";
        boolean settled = status == TOO_LARGE || (own && status < 500 && PROTOCOL.equals(answer.header("Protocol")));
        throw new Refusal(message, settled, answer);
    }

    /** Repeats a POST until it is settled, or {@code worthIt} says no. */
    Answer persist(String path, String query, byte[] body, Duration timeout, BooleanSupplier worthIt)
            throws IOException {
        for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                return send("POST", path, query, body, timeout);
            } catch (IOException failure) {
                if ((failure instanceof Refusal refusal && refusal.settled) || !worthIt.getAsBoolean()) {
                    throw failure;
                }
            }
            LockSupport.parkNanos(Duration.ofMillis(pause).toNanos());
        }
    }

    /**
     * Before JDK 26, a request's own timeout ends with the answer's headers. So the whole exchange runs on a thread
     * that can be interrupted, which also closes its connection. {@code sendAsync} would answer on the common pool,
     * which the game's commands can fill.
     */
    private Answer exchange(Address address, String method, String target, byte[] body, Duration timeout)
            throws IOException {
        Future<HttpResponse<String>> response = exchanges.submit(() -> clientFor(address).send(
            HttpRequest.newBuilder(address.uri(target)).header("Authorization", "Bearer " + address.token())
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body)).build(),
            HttpResponse.BodyHandlers.ofString(UTF_8)));
        try {
            return new Answer(response.get(timeout.toNanos(), TimeUnit.NANOSECONDS));
        } catch (InterruptedException interrupted) {
            throw new InterruptedIOException("interrupted while waiting for the gateway");
        } catch (TimeoutException late) {
            throw new IOException(address + " gave no whole answer in " + timeout.toSeconds() + " seconds");
        } catch (ExecutionException failure) {
            for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                if (cause instanceof CertificateException) {
                    throw new Untrusted(address, cause);
                }
            }
            Throwable cause = failure.getCause();
            String message = "the gateway at " + address + " cannot be reached (" + cause + ")";
            boolean neverConnected = cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException;
            throw neverConnected ? new Unsent(message) : new IOException(message);
        } finally {
            response.cancel(true);
        }
    }

    /** A new pin takes a new client, which has no connection that was made under the old one. */
    private synchronized HttpClient clientFor(Address address) throws GeneralSecurityException {
        if (client == null || !Objects.equals(pin, address.pin())) {
            pin = address.pin();
            client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY)
                .sslContext(PinnedCertificate.context(pin)).connectTimeout(Duration.ofSeconds(3)).build();
        }
        return client;
    }
}
