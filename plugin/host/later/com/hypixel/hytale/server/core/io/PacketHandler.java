package com.hypixel.hytale.server.core.io;

import com.hypixel.hytale.server.core.Message;
import standin.Connection;

public class PacketHandler {
    private final Connection connection;

    public PacketHandler(Connection connection) {
        this.connection = connection;
    }

    public void disconnect(Message reason) {
        connection.kick(reason.text());
    }
}
