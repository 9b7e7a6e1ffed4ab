package org.bson;

public abstract class BsonValue {}
