package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lines for the gateway, sent in order. None is sent twice, and adding one never waits for the network. */
final class Reports {
    private static final int MOST_WAITING = 10_000;
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private record Report(String line, Consumer<String> ifLost) {}

    /** The gateway may lack something that is only sent when it changes. */
    volatile boolean incomplete;

    private final Gateway gateway;
    private final Lease lease;
    private final List<Report> waiting = new ArrayList<>();
    /** The last line about each subject. A visit's entry goes with the visit. */
    private final Map<Object, String> latest = new WeakHashMap<>();

    Reports(Gateway gateway, Lease lease) {
        this.gateway = gateway;
        this.lease = lease;
    }

    static String line(Object... words) {
        return Stream.of(words).map(word -> URLEncoder.encode(word.toString(), UTF_8)).collect(Collectors.joining(" "));
    }

    void send(String line) {
        add(new Report(line, reason -> {}));
    }

    /** For a line whose sender waits for a reply, and is told why if none may come. */
    void sendOrElse(String line, Consumer<String> ifLost) {
        if (!lease.takesLogins() || !add(new Report(line, ifLost))) {
            ifLost.accept(Reasons.UNAVAILABLE);
        }
    }

    synchronized void update(Object subject, String line, boolean evenIfUnchanged) {
        if (!line.equals(latest.put(subject, line)) || evenIfUnchanged) {
            send(line);
        }
    }

    /** Sends those lines that have changed, in one batch. After a loss that is all of them, and then every place. */
    synchronized void describe(Map<String, String> lines) {
        if (incomplete) {
            incomplete = false;
            latest.clear();
        }
        lines.forEach((subject, line) -> update(subject, line, false));
    }

    /** Waits for lines, and sends them. */
    void flush() {
        List<Report> batch = List.of();
        try {
            batch = take();
            byte[] body = batch.stream().map(it -> it.line + "\n").collect(Collectors.joining()).getBytes(UTF_8);
            gateway.send("POST", "/runs/" + lease.run().id + "/reports", "", body, TIMEOUT);
        } catch (IOException | InterruptedException failure) {
            incomplete = true;
            boolean isUndelivered = failure instanceof Gateway.Unsent
                || (failure instanceof Gateway.Refusal refusal && refusal.settled);
            batch.forEach(report -> report.ifLost.accept(isUndelivered ? Reasons.UNAVAILABLE : Reasons.UNANSWERED));
        }
    }

    private synchronized boolean add(Report report) {
        if (waiting.size() == MOST_WAITING) {
            incomplete = true;
            return false;
        }
        notifyAll();
        return waiting.add(report);
    }

    private synchronized List<Report> take() throws InterruptedException {
        while (waiting.isEmpty()) {
            wait();
        }
        List<Report> batch = List.copyOf(waiting);
        waiting.clear();
        return batch;
    }
}
