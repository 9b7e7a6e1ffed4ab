package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hypixel.hytale.server.core.universe.playerdata.PlayerStorage;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * The gateway's requests about players. Each blocks, and belongs in that player's lane.
 *
 * @param gameStorage what the server had before. Players whom Wayhold has never stored are read from it
 */
record Players(Gateway gateway, Lease lease, PlayerStorage gameStorage, OwnFiles files, FileCheck check) {
    /** The right to save one player. */
    static final class Session {
        final Lease.Run run;
        final String fence;
        /** Another server has taken the player. */
        volatile boolean lost;
        private long sequence;

        Session(Lease.Run run, String fence) {
            this.run = run;
            this.fence = fence;
        }
    }

    /** A player as they are stored, with their session if they were taken. No text is a new player. */
    record Loaded(String text, String revision, Session session) {}

    Loaded load(UUID player) throws IOException {
        Gateway.Answer answer = read(player, "/load", "", Gateway.TIMEOUT, lease.patience());
        return new Loaded(answer.text(), answer.header("Revision"), null);
    }

    /** Takes the player. The gateway first waits for the last save of whichever server has them. */
    Loaded join(UUID player, String ticket) throws IOException {
        Lease.Run run = lease.run();
        String query = "&run=" + run.id + (ticket.isEmpty() ? "" : "&ticket=" + ticket);
        while (true) {
            try {
                Duration timeout = run.joinWait.plus(Gateway.TIMEOUT);
                Gateway.Answer answer = read(player, "/join", query, timeout, lease.patience(run.joinWait));
                Session session = new Session(run, answer.header("Session"));
                return new Loaded(answer.text(), answer.header("Revision"), session);
            } catch (Gateway.Refusal refusal) {
                if (refusal.status != Gateway.STILL_YOURS) {
                    throw refusal;
                }
                // An earlier attempt took them, and its answer was lost.
                leave(player, new Session(run, refusal.answer.header("Session")), "");
            }
        }
    }

    /** Gives the new revision. Unless {@code basedOn} is null, the save is refused if that is not the current one. */
    String save(UUID player, Session session, String basedOn, String text) throws IOException {
        String query = of(session) + "&sequence=" + ++session.sequence;
        try {
            return write(player, "/save", basedOn == null ? query : query + "&based_on=" + basedOn, text);
        } catch (Gateway.Refusal refusal) {
            session.lost |= refusal.status == Gateway.GONE;
            throw refusal;
        }
    }

    void leave(UUID player, Session session, String receipts) throws IOException {
        // A lease that has run out frees the player by itself, and the next heartbeat finds any that it has not.
        String path = "/players/" + player + "/leave";
        gateway.persist(path, of(session), receipts.getBytes(UTF_8), Gateway.TIMEOUT, session.run::holds);
    }

    /** Saves a player whom no server has. With {@code keep}, a state that is refused goes into their history. */
    String edit(UUID player, String basedOn, boolean keep, String text) throws IOException {
        int id = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
        return write(player, "/edit", "&based_on=" + basedOn + "&id=" + id + "&keep=" + keep, text);
    }

    void remove(UUID player) throws IOException {
        String revision = read(player, "/remove", "", Gateway.TIMEOUT, lease.patience()).header("Revision");
        if (files.areOurs()) {
            files.delete(player, revision);
        }
    }

    Set<UUID> list() throws IOException {
        byte[] own = lines(gameStorage.getPlayers());
        String all = gateway.persist("/players", "", own, Gateway.TIMEOUT, lease.patience()).text();
        return all.lines().map(UUID::fromString).collect(Collectors.toSet());
    }

    static byte[] lines(Collection<UUID> players) {
        return players.stream().map(UUID::toString).collect(Collectors.joining("\n")).getBytes(UTF_8);
    }

    /** A request that needs the player's state. If the gateway has never heard of them, it gets this server's. */
    private Gateway.Answer read(UUID player, String verb, String query, Duration timeout, BooleanSupplier worthIt)
            throws IOException {
        check.beforeLoad(player);
        String path = "/players/" + player + verb;
        try {
            return gateway.persist(path, query, Gateway.NOTHING, timeout, worthIt);
        } catch (Gateway.Refusal refusal) {
            if (refusal.status != Gateway.NEVER_STORED) {
                throw refusal;
            }
        }
        Gateway.Answer answer = gateway.persist(path, query + "&own_file=true", ownFile(player), timeout, worthIt);
        if (!answer.text().isEmpty()) {
            // The file gets its first note.
            files.write(player, "", answer);
        }
        return answer;
    }

    private byte[] ownFile(UUID player) throws IOException {
        String text = Game.text(gameStorage.load(player).join());
        if (!text.equals(Game.text(Game.holder("")))) {
            return text.getBytes(UTF_8);
        }
        // The game makes a new player of a file that it cannot parse.
        if (gameStorage.getPlayers().contains(player)) {
            throw new IllegalStateException("not loaded: the game finds nothing in this server's own file of the "
                + "player, which was left untouched. `wayhold check` in the server's folder tells why");
        }
        return Gateway.NOTHING;
    }

    /** A save is repeated for as long as it takes. */
    private String write(UUID player, String verb, String query, String text) throws IOException {
        String path = "/players/" + player + verb;
        byte[] body = text.getBytes(UTF_8);
        Gateway.Answer answer = gateway.persist(path, query + files.echo(), body, Gateway.TIMEOUT, () -> true);
        files.write(player, text, answer);
        return answer.header("Revision");
    }

    private static String of(Session session) {
        return "&run=" + session.run.id + "&session=" + session.fence;
    }
}
